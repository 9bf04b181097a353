# What the rounds of train_starter.py share.
_BASE_: ../configs/custom/starter.yaml
MODEL:
  WEIGHTS: timm://resnet18.tv_in1k
  RESNETS:
    NORM: BN
INPUT:
  MIN_SIZE_TRAIN: [384, 416, 448, 480, 512]
  SCAN:
    SHARE: 0.15  # A quarter of the generated pages have been through a scanner already.
SOLVER:
  KEEP_CLASSES: False
  BASE_LR: 0.0006
  REFERENCE_BATCH: 4
  BACKBONE_MULTIPLIER: 0.8
TEST:
  MAX_VALIDATIONS: 4
