# Table 9: SR-CNN Swin Small.
_BASE_:
  - ../base/srcnn.yaml
  - ../base/swin_s.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
