# Two ResNets, composed as in CBNetV2.
MODEL:
  BACKBONE:
    NAME: build_cbnet_fpn_backbone
