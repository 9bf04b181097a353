# Table 8: SR-CNN r50.
_BASE_:
  - ../base/srcnn.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
