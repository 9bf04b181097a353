# The CPU environment. Detectron2 is not on PyPI; conda-forge builds it against this PyTorch.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - detectron2=0.6=cpu*
  - pytorch=2.10
  - torchvision=0.25
  - pip
