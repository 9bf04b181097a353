# A small Sparse R-CNN that learns on a laptop's CPU from ImageNet weights.
_BASE_: [../base/srcnn.yaml, ../base/tiny.yaml]
MODEL:
  SparseRCNN:
    NUM_PROPOSALS: 40
    NUM_HEADS: 4
    NHEADS: 4
    HIDDEN_DIM: 128
    DIM_DYNAMIC: 32
    DIM_FEEDFORWARD: 512
    NUM_REG: 2
    ROI_CONTEXT: 1.2
    ZERO_INIT_DELTAS: True
    SPREAD_PROPOSALS: True
    DENOISING:
      PROPOSALS: 16
