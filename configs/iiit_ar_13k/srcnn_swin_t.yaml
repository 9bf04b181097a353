# Table 9: SR-CNN Swin Tiny.
_BASE_:
  - ../base/srcnn.yaml
  - ../base/swin_t.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
