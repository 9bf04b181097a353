# Table 8: YOLOF.
_BASE_:
  - ../base/yolof.yaml
  - ../base/iiit_ar_13k.yaml
