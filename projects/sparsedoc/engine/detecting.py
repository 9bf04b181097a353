"""Running a model over a dataset."""

from contextlib import closing
from itertools import chain

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from dataset_registry import Dataset
from sparsedoc.data.loader import evaluation_batches
from sparsedoc.inference.detections import Detections
from sparsedoc.modeling.acceleration import inference_copy
from sparsedoc.modeling.precision import choose_precision, computing_in

_GPU_BATCH = 8


def detect_pages(cfg: CfgNode, model: nn.Module, dataset: Dataset) -> list[Detections]:
    """The model's raw top detections for each page. Ranks share the work, and all get the result."""
    device = next(model.parameters()).device
    dtype = choose_precision(cfg.MODEL.PRECISION, device)
    model = inference_copy(model, dtype)
    if hasattr(model, "roi_heads"):
        model.roi_heads.mask_on = False  # type: ignore[union-attr]  # Only boxes are scored.
    found = []
    batches = evaluation_batches(cfg, dataset, 1 if device.type == "cpu" else _GPU_BATCH)
    with closing(batches), torch.inference_mode(), computing_in(dtype, device):
        for pages in batches:
            for page, output in zip(pages, model(pages), strict=True):
                instances = output["instances"]
                columns = (
                    instances.pred_boxes.tensor.double(),
                    instances.scores.double(),
                    instances.pred_classes,
                )
                found.append((page["index"], Detections(*(column.cpu().numpy() for column in columns))))
    by_page = dict(chain.from_iterable(comm.all_gather(found)))
    return [by_page[page] for page in range(len(dataset))]
