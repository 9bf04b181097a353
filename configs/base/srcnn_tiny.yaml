# A small Sparse R-CNN, as its authors would build it.
_BASE_: [srcnn.yaml, tiny.yaml]
MODEL:
  SparseRCNN:
    NUM_PROPOSALS: 40
    NUM_HEADS: 4
    NHEADS: 4
    HIDDEN_DIM: 128
    DIM_DYNAMIC: 32
    DIM_FEEDFORWARD: 512
    NUM_REG: 2
