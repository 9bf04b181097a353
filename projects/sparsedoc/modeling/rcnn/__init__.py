"""Detectron2's Faster, Mask and Cascade R-CNN on the fast path."""
