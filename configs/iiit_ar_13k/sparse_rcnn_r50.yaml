# Table 8: "Sparse R-CNN r50", whose GFLOPs are those of half the head; read here as 50 proposals.
_BASE_:
  - ../base/srcnn.yaml
  - ../base/paper_warmup.yaml
  - ../base/iiit_ar_13k.yaml
MODEL:
  SparseRCNN:
    NUM_PROPOSALS: 50
