# A ResNet-18 on small pages, with a schedule for a CPU. Name it after the detector's own file.
_BASE_: own_pages.yaml
MODEL:
  WEIGHTS: timm://resnet18.tv_in1k
  RESNETS:
    DEPTH: 18
    NORM: BN  # Frozen norms would not bear this rate.
    RES2_OUT_CHANNELS: 64
    OUT_FEATURES: [res3, res4, res5]
  FPN:
    IN_FEATURES: [res3, res4, res5]
    OUT_CHANNELS: 128
  ROI_HEADS:
    IN_FEATURES: [p3, p4, p5]
INPUT:
  MIN_SIZE_TRAIN: [320, 352, 384, 416]
  MAX_SIZE_TRAIN: 576
  ONE_SIZE_PER_BATCH: True
  MIN_SIZE_TEST: 384
  MAX_SIZE_TEST: 576
SOLVER:
  OPTIMIZER: ADAMW
  BASE_LR: 0.0006
  BACKBONE_MULTIPLIER: 0.8
  REFERENCE_BATCH: 4
  IMS_PER_BATCH: 4
  PAGES_PER_PASS: 0
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 100
TEST:
  MAX_VALIDATIONS: 10
