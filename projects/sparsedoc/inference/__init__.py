"""From a model's raw scores to detections. Needs neither PyTorch nor Detectron2."""
