# The layout model's network: a light backbone, which leaves time for pages large enough to show their lines.
_BASE_: [srcnn_tiny.yaml, quick_learning.yaml]
MODEL:
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
  BACKBONE:
    NAME: build_timm_fpn_backbone
  TIMM:
    NAME: mobilenetv4_conv_small
    TRAIN_NORMS: True
  SparseRCNN:
    NUM_PROPOSALS: 8
    IMAGE_PROPOSALS: 88
    NUM_HEADS: 3
    PEAK_WINDOW: [1, 5]
    BOX_EMBEDDING: True
    GEOMETRY_BIAS: True
    DENOISING:
      PROPOSALS: 32
INPUT:
  RANDOM_FLIP: none  # Indents and bullets mean something on one side only.
  MIN_SIZE_TRAIN: [640, 704, 768, 832]
  MAX_SIZE_TRAIN: 1088
  MIN_SIZE_TEST: 768
  MAX_SIZE_TEST: 1088
TEST:
  READING_ORDER: True
  TEXT_CLASSES: [title, section_header, text, list_item, caption, footnote, page_header, page_footer]
