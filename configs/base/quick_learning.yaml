# The options that make Sparse R-CNN learn in a fraction of the steps. docs/configuration.md explains them.
MODEL:
  SparseRCNN:
    ONE_TO_MANY: True
    IOU_SCORES: True
    IMAGE_PROPOSALS: 20
    SHARED_STAGES: True
    CANONICAL_SIZE: 448
    ROI_CONTEXT: 1.2
    ZERO_INIT_DELTAS: True
    SPREAD_PROPOSALS: True
    DENOISING:
      PROPOSALS: 16
