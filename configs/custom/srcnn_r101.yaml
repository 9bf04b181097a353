# The paper's ResNet-101 model for your own pages, starting from MMDetection's COCO weights.
_BASE_: ../base/srcnn.yaml
MODEL:
  WEIGHTS: https://download.openmmlab.com/mmdetection/v2.0/sparse_rcnn/sparse_rcnn_r101_fpn_mstrain_480-800_3x_coco/sparse_rcnn_r101_fpn_mstrain_480-800_3x_coco_20201223_121552-6c46c9d6.pth
  RESNETS:
    DEPTH: 101
INPUT:
  SCAN:
    ENABLED: True
SOLVER:
  MIN_PAGE_VIEWS: 6000
