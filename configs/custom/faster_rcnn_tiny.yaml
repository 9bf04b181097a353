# A small Faster R-CNN with the same backbone, pages and schedule as srcnn_tiny.yaml.
_BASE_: [../base/faster_rcnn.yaml, ../base/tiny.yaml]
MODEL:
  ANCHOR_GENERATOR:
    SIZES: [[48], [96], [192], [320]]
    ASPECT_RATIOS: [[0.15, 0.4, 1.0, 2.0]]
  RPN:
    IN_FEATURES: [p3, p4, p5, p6]
    PRE_NMS_TOPK_TRAIN: 300
    PRE_NMS_TOPK_TEST: 300
    POST_NMS_TOPK_TRAIN: 300
    POST_NMS_TOPK_TEST: 200
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 96
  ROI_BOX_HEAD:
    FC_DIM: 512
    POOLER_SAMPLING_RATIO: 2
SOLVER:
  EPOCHS: 36.0
  MIN_PAGE_VIEWS: 6000
  CLIP_GRADIENTS:
    ENABLED: True
    CLIP_TYPE: full_model
