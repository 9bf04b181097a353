# Fine-tunes the starter model. Classes named table, figure or formula keep what it knows of them.
_BASE_: srcnn_tiny.yaml
MODEL:
  WEIGHTS: sparsedoc://starter
  SparseRCNN:
    NUM_PROPOSALS: 16
    IMAGE_PROPOSALS: 32
INPUT:
  MIN_SIZE_TRAIN: [448, 480, 512, 544]
  MAX_SIZE_TRAIN: 768
  MIN_SIZE_TEST: 512
  MAX_SIZE_TEST: 736
SOLVER:
  BASE_LR: 0.0003
  BACKBONE_MULTIPLIER: 0.3
  EPOCHS: 12.0
  MIN_PAGE_VIEWS: 2000
