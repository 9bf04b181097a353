# The paper's warm-up for Sparse R-CNN, in place of its authors'.
SOLVER:
  WARMUP_ITERS: 500
  WARMUP_FACTOR: 0.001
