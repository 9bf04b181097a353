# Swin Tiny in place of the ResNet, starting from the official ImageNet-1k weights.
MODEL:
  WEIGHTS: timm://swin_tiny_patch4_window7_224.ms_in1k
  BACKBONE:
    NAME: build_swin_fpn_backbone
  SWIN:
    EMBED_DIM: 96
    DEPTHS: [2, 2, 6, 2]
    NUM_HEADS: [3, 6, 12, 24]
    DROP_PATH_RATE: 0.2
