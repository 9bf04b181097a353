"""Sparse R-CNN: a few learned proposals, refined by dynamic stages and trained by set prediction."""
