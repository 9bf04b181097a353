# Table 10: CDeC-Net, which finds tables only.
_BASE_: ../base/cdecnet.yaml
DATASETS:
  TRAIN: [publaynet_tables_train]
  TEST: [publaynet_tables_val]
