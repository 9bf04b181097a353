"""PDFs and images in; pixels, characters and rules out. Needs neither PyTorch nor Detectron2."""
