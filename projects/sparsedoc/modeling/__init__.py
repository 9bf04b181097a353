"""Importing this package adds the models to Detectron2's registries."""

from sparsedoc.modeling.sparse_rcnn.detector import SparseRCNN

__all__ = ["SparseRCNN"]
