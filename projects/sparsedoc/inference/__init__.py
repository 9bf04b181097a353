"""Running a model on pages. Only `pytorch` needs PyTorch and Detectron2."""
