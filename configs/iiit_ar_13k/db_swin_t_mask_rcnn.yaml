# Table 7: DB-Swin-T Mask R-CNN.
_BASE_:
  - ../base/mask_rcnn.yaml
  - ../base/swin_t.yaml
  - ../base/dual_swin.yaml
  - ../base/iiit_ar_13k.yaml
MODEL:
  WEIGHTS: https://github.com/CBNetwork/storage/releases/download/v1.0.0/mask_rcnn_cbv2_swin_tiny_patch4_window7_mstrain_480-800_adamw_3x_coco.pth.zip
