# Its test labels are not public, so "val" serves as the test set, and validation pages are cut from "train".
DATASETS:
  TRAIN: [publaynet_train]
  TEST: [publaynet_val]
