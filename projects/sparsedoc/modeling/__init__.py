"""Importing this package adds the models and backbones to Detectron2's registries."""

from sparsedoc.modeling import backbones
from sparsedoc.modeling.rcnn.detector import PageRCNN
from sparsedoc.modeling.sparse_rcnn.detector import SparseRCNN
from sparsedoc.modeling.yolof.detector import YOLOF

__all__ = ["YOLOF", "PageRCNN", "SparseRCNN", "backbones"]
