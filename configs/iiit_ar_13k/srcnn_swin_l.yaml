# Table 9: SR-CNN Swin Large.
_BASE_:
  - ../base/srcnn.yaml
  - ../base/swin_l.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
