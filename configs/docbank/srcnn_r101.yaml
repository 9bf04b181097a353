# Table 11: SR-CNN r101.
_BASE_:
  - ../base/srcnn_r101.yaml
  - ../base/paper_warmup.yaml
  - ../base/docbank.yaml
