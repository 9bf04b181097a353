# Tables 6 and 11: Faster R-CNN.
_BASE_:
  - ../base/faster_rcnn.yaml
  - ../base/iiit_ar_13k.yaml
