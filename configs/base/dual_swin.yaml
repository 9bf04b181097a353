# Two Swins, composed as in CBNetV2. Name it after the file that gives their size.
_BASE_: dual_resnet.yaml
MODEL:
  CBNET:
    BACKBONE: build_swin_backbone
