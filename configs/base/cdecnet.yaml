# CDeC-Net with its authors' recipe: two deformable ResNeXt-101s under Cascade Mask R-CNN.
_BASE_: [cascade_mask_rcnn.yaml, dual_resnet.yaml]
MODEL:
  WEIGHTS: timm://resnext101_32x4d.gluon_in1k
  PIXEL_MEAN: [244.1, 244.1, 244.1]
  PIXEL_STD: [36.9, 36.9, 36.9]
  RESNETS:
    DEPTH: 101
    NUM_GROUPS: 32
    WIDTH_PER_GROUP: 4
    DEFORM_ON_PER_STAGE: [False, True, True, True]
  CBNET:
    COMPOSITION: adjacent_higher
    SHARED_STAGES: 0
    ASSISTANT_WEIGHTS: [0.0]
    ZERO_INIT: False
    LEAD_FREEZE_AT: 3
SOLVER:
  BASE_LR: 0.00125
  REFERENCE_BATCH: 1
  IMS_PER_BATCH: 1
  PAGES_PER_PASS: 1
  EPOCHS: 50.0
  DROPS: [4/50, 16/50, 32/50]
  WARMUP_ITERS: 100
