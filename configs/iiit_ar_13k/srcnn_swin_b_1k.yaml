# Table 9: SR-CNN Swin Base (1k).
_BASE_:
  - ../base/srcnn.yaml
  - ../base/swin_b.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
