# The paper's ResNet-101 model for your own pages.
_BASE_: [../base/srcnn_r101.yaml, ../base/own_pages.yaml]
