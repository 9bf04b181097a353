# Swin Base in place of the ResNet, starting from the official ImageNet-1k weights.
MODEL:
  WEIGHTS: timm://swin_base_patch4_window7_224.ms_in1k
  BACKBONE:
    NAME: build_swin_fpn_backbone
  SWIN:
    EMBED_DIM: 128
    DEPTHS: [2, 2, 18, 2]
    NUM_HEADS: [4, 8, 16, 32]
    DROP_PATH_RATE: 0.3
