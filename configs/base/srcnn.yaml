# Sparse R-CNN on a ResNet-50 with its authors' recipe, starting from MMDetection's COCO weights.
_BASE_: resnet_fpn.yaml
MODEL:
  META_ARCHITECTURE: SparseRCNN
  WEIGHTS: https://download.openmmlab.com/mmdetection/v2.0/sparse_rcnn/sparse_rcnn_r50_fpn_mstrain_480-800_3x_coco/sparse_rcnn_r50_fpn_mstrain_480-800_3x_coco_20201218_154234-7bc5c054.pth
  ROI_BOX_HEAD:
    POOLER_SAMPLING_RATIO: 2
  SparseRCNN:
    NUM_PROPOSALS: 100
INPUT:
  MIN_SIZE_TRAIN: [480, 512, 544, 576, 608, 640, 672, 704, 736, 768, 800]
SOLVER:
  OPTIMIZER: ADAMW
  BASE_LR: 0.000025
  REFERENCE_BATCH: 16
  IMS_PER_BATCH: 16
  EPOCHS: 36.0
  DROPS: [27/36, 33/36]
  WARMUP_FACTOR: 0.01
  WARMUP_ITERS: 1000
  CLIP_GRADIENTS:
    ENABLED: True
    CLIP_TYPE: full_model
    CLIP_VALUE: 1.0
