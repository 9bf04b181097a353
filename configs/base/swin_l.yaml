# Swin Large in place of the ResNet, starting from the official ImageNet-22k weights.
MODEL:
  WEIGHTS: timm://swin_large_patch4_window7_224.ms_in22k
  BACKBONE:
    NAME: build_swin_fpn_backbone
  SWIN:
    EMBED_DIM: 192
    DEPTHS: [2, 2, 18, 2]
    NUM_HEADS: [6, 12, 24, 48]
    DROP_PATH_RATE: 0.2
