# Table 6: Cascade Mask R-CNN.
_BASE_:
  - ../base/cascade_mask_rcnn.yaml
  - ../base/iiit_ar_13k.yaml
