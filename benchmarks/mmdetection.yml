# The paper's framework, in an environment of its own. benchmarks/peer.py makes it on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mmcv=2.2.0=cpu_py311*
  - pytorch=2.10
  - torchvision
  - scipy
  - pycocotools
  - shapely
  - terminaltables
  - tqdm
  - six
  - setuptools<81
  - pip
