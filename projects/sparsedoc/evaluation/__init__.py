"""Scoring detections against a dataset. Needs neither PyTorch nor Detectron2."""
