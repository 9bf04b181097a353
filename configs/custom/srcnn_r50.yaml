# The paper's ResNet-50 model for your own pages, starting from MMDetection's COCO weights.
_BASE_: ../base/srcnn.yaml
MODEL:
  WEIGHTS: https://download.openmmlab.com/mmdetection/v2.0/sparse_rcnn/sparse_rcnn_r50_fpn_mstrain_480-800_3x_coco/sparse_rcnn_r50_fpn_mstrain_480-800_3x_coco_20201218_154234-7bc5c054.pth
INPUT:
  SCAN:
    ENABLED: True
SOLVER:
  MIN_PAGE_VIEWS: 6000
