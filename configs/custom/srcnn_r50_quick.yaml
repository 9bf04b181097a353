# The ResNet-50 model with the options that learn faster, from ImageNet weights.
_BASE_: [srcnn_r50.yaml, ../base/quick_learning.yaml]
MODEL:
  WEIGHTS: timm://resnet50.tv_in1k
  SparseRCNN:
    NUM_PROPOSALS: 50
    IMAGE_PROPOSALS: 50
    CANONICAL_SIZE: 224  # Its pyramid has a finer level already.
SOLVER:
  BASE_LR: 0.0002
  BACKBONE_MULTIPLIER: 0.3
  REFERENCE_BATCH: 4
  IMS_PER_BATCH: 4
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 100
