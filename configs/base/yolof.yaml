# YOLOF with its authors' recipe, starting from MMDetection's COCO weights. Detectron2's default
# ResNet is the one that it uses: Caffe style, BGR.
VERSION: 2
MODEL:
  META_ARCHITECTURE: YOLOF
  WEIGHTS: https://download.openmmlab.com/mmdetection/v2.0/yolof/yolof_r50_c5_8x8_1x_coco/yolof_r50_c5_8x8_1x_coco_20210425_024427-8e864411.pth
  RESNETS:
    OUT_FEATURES: [res5]
  ANCHOR_GENERATOR:
    ASPECT_RATIOS: [[1.0]]
INPUT:
  MAX_SIZE_TRAIN: 1200
  MAX_SIZE_TEST: 1200
  RANDOM_SHIFT: 32
SOLVER:
  OPTIMIZER: SGD
  BASE_LR: 0.12
  BACKBONE_MULTIPLIER: 0.3333
  WEIGHT_DECAY_NORM: 0.0
  REFERENCE_BATCH: 64
  IMS_PER_BATCH: 64
  PAGES_PER_PASS: 8
  EPOCHS: 12.0
  DROPS: [15000/22500, 20000/22500]
  WARMUP_ITERS: 1500
