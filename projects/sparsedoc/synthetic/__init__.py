"""Invented pages with exact boxes, typeset by Typst. Needs neither PyTorch nor Detectron2."""
