# A small Sparse R-CNN that learns on a laptop's CPU from ImageNet weights.
_BASE_: [../base/srcnn_tiny.yaml, ../base/quick_learning.yaml]
MODEL:
  SparseRCNN:
    NUM_PROPOSALS: 20
