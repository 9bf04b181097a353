# The NVIDIA environment. The solver picks the newest Detectron2 build that the driver can run.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.12,<3.14
  - detectron2=0.6=cuda*
  - pytorch>=2.8=cuda*
  - torchvision=*=cuda*
  - pip
