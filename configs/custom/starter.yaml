# Fine-tunes the starter model. It goes on finding tables, figures and formulas, even if your pages label none.
_BASE_: srcnn_tiny.yaml
MODEL:
  WEIGHTS: sparsedoc://starter
  RESNETS:
    NORM: FrozenBN  # With a low rate, so that a few pages do not wash out what it knows.
  SparseRCNN:
    NUM_PROPOSALS: 16
    IMAGE_PROPOSALS: 32
INPUT:
  MIN_SIZE_TRAIN: [416, 448, 480, 512]
  MAX_SIZE_TRAIN: 704
  MIN_SIZE_TEST: 480
  MAX_SIZE_TEST: 704
SOLVER:
  KEEP_CLASSES: True
  BASE_LR: 0.0003
  REFERENCE_BATCH: 4
  BACKBONE_MULTIPLIER: 0.1
  EPOCHS: 12.0
  MIN_PAGE_VIEWS: 2000
