# faster_rcnn_tiny.yaml on two ResNet-18s, composed as in CBNetV2.
_BASE_: [faster_rcnn_tiny.yaml, ../base/dual_resnet.yaml]
MODEL:
  RESNETS:
    OUT_FEATURES: [res2, res3, res4, res5]
