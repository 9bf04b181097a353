"""Importing this package adds the models and backbones to Detectron2's registries."""

from sparsedoc.modeling import backbones
from sparsedoc.modeling.rcnn.page_rcnn import PageRCNN
from sparsedoc.modeling.sparse_rcnn.sparse_rcnn import SparseRCNN
from sparsedoc.modeling.yolof.yolof import YOLOF

__all__ = ["YOLOF", "PageRCNN", "SparseRCNN", "backbones"]
