"""A trained Sparse R-CNN as one ONNX file."""
