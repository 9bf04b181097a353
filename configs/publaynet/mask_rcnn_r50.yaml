# Table 10: Mask R-CNN.
_BASE_:
  - ../base/mask_rcnn.yaml
  - ../base/publaynet.yaml
