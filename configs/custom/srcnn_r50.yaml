# The paper's ResNet-50 model for your own pages.
_BASE_: [../base/srcnn.yaml, ../base/own_pages.yaml]
