# Faster R-CNN with the paper's schedule for its baselines, starting from MMDetection's COCO weights.
_BASE_: resnet_fpn.yaml
MODEL:
  META_ARCHITECTURE: PageRCNN
  WEIGHTS: https://download.openmmlab.com/mmdetection/v2.0/faster_rcnn/faster_rcnn_r50_fpn_1x_coco/faster_rcnn_r50_fpn_1x_coco_20200130-047c8118.pth
  ANCHOR_GENERATOR:
    SIZES: [[32], [64], [128], [256], [512]]
  RPN:
    IN_FEATURES: [p2, p3, p4, p5, p6]
    PRE_NMS_TOPK_TRAIN: 2000
    PRE_NMS_TOPK_TEST: 1000
    POST_NMS_TOPK_TRAIN: 1000
  ROI_HEADS:
    NAME: StandardROIHeads
  ROI_BOX_HEAD:
    NAME: FastRCNNConvFCHead
    NUM_FC: 2
  ROI_MASK_HEAD:
    NUM_CONV: 4
SOLVER:
  OPTIMIZER: SGD
  BASE_LR: 0.02
  REFERENCE_BATCH: 16
  EPOCHS: 20.0
  DROPS: [16/20, 19/20]
  WARMUP_ITERS: 500
