# The seven classes of the paper's Table 5.
DATASETS:
  TRAIN: [docbank_paper_train]
  VAL: [docbank_paper_val]
  TEST: [docbank_paper_test]
