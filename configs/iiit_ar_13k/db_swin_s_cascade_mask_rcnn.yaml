# Table 7: DB-Swin-S Cascade Mask R-CNN.
_BASE_:
  - ../base/cascade_mask_rcnn.yaml
  - ../base/swin_s.yaml
  - ../base/dual_swin.yaml
  - ../base/iiit_ar_13k.yaml
MODEL:
  WEIGHTS: https://github.com/CBNetwork/storage/releases/download/v1.0.0/cascade_mask_rcnn_cbv2_swin_small_patch4_window7_mstrain_400-1400_adamw_3x_coco.pth.zip
  ROI_BOX_HEAD:
    NUM_CONV: 4
    NUM_FC: 1
    NORM: SyncBN
    BBOX_REG_LOSS_TYPE: giou
    BBOX_REG_LOSS_WEIGHT: 10.0
