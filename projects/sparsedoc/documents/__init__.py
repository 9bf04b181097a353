"""PDFs and images in, pictures of pages out. Needs neither PyTorch nor Detectron2."""
