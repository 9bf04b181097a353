# Tables 10 and 11: Faster R-CNN.
_BASE_:
  - ../base/faster_rcnn.yaml
  - ../base/publaynet.yaml
