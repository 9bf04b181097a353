"""YOLOF: a dense detector on a single feature map."""
