# Table 7: DB-Faster R-CNN.
_BASE_:
  - ../base/faster_rcnn.yaml
  - ../base/dual_resnet.yaml
  - ../base/iiit_ar_13k.yaml
MODEL:
  WEIGHTS: https://github.com/CBNetwork/storage/releases/download/v1.0.0/faster_rcnn_cbv2d1_r50_fpn_1x_coco.pth.zip
