_BASE_: faster_rcnn.yaml
MODEL:
  WEIGHTS: https://download.openmmlab.com/mmdetection/v2.0/mask_rcnn/mask_rcnn_r50_fpn_1x_coco/mask_rcnn_r50_fpn_1x_coco_20200205-d4b0c5d6.pth
  MASK_ON: True
