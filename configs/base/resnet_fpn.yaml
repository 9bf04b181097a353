# What the detectors on a feature pyramid share: a torchvision-style ResNet-50, and the paper's page size.
VERSION: 2
MODEL:
  PIXEL_MEAN: [123.675, 116.28, 103.53]
  PIXEL_STD: [58.395, 57.12, 57.375]
  BACKBONE:
    NAME: build_resnet_fpn_backbone
  RESNETS:
    STRIDE_IN_1X1: False
    OUT_FEATURES: [res2, res3, res4, res5]
  FPN:
    IN_FEATURES: [res2, res3, res4, res5]
  ROI_HEADS:
    IN_FEATURES: [p2, p3, p4, p5]
  ROI_BOX_HEAD:
    POOLER_RESOLUTION: 7
INPUT:
  FORMAT: RGB
  MAX_SIZE_TRAIN: 1200
  MAX_SIZE_TEST: 1200
SOLVER:
  PAGES_PER_PASS: 2
