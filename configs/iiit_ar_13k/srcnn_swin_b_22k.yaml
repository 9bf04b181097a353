# Table 9: SR-CNN Swin Base (22k).
_BASE_:
  - ../base/srcnn.yaml
  - ../base/swin_b.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
MODEL:
  WEIGHTS: timm://swin_base_patch4_window7_224.ms_in22k
