# For a small set of your own: scanner damage, and enough steps however few the pages.
INPUT:
  SCAN:
    ENABLED: True
SOLVER:
  MIN_PAGE_VIEWS: 6000
