"""Image files in, pages out. Needs neither PyTorch nor Detectron2."""
