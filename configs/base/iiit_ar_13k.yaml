DATASETS:
  TRAIN: [iiit_ar_13k_train]
  VAL: [iiit_ar_13k_val]
  TEST: [iiit_ar_13k_test]
