# Table 6: Mask R-CNN.
_BASE_:
  - ../base/mask_rcnn.yaml
  - ../base/iiit_ar_13k.yaml
