"""Following Sparse R-CNN's proposals through its stages, for the report."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from detectron2.config import CfgNode
from torch import nn

from sparsedoc.data.mapper import PageMapper
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.report.pictures import Refinement
from sparsedoc.modeling import SparseRCNN


def trace_refinement(
    cfg: CfgNode, model: nn.Module, evaluations: Mapping[str, Evaluation], thresholds: Sequence[float]
) -> Refinement | None:
    """On a page of the last dataset with about three objects. None for other kinds of model."""
    if not isinstance(model, SparseRCNN):
        return None
    name, evaluation = list(evaluations.items())[-1]
    index = int(np.abs(evaluation.truth.objects_per_page() - 3).argmin())
    page, seen = PageMapper(cfg, is_train=False)(evaluation.truth[index]), []
    with (
        torch.no_grad(),
        model.head.register_forward_hook(lambda _, inputs, output: seen.append((inputs[1], output))),
    ):
        model.eval()([page])
    ((proposals, predictions),) = seen
    boxes = torch.cat([proposals.boxes, predictions.boxes[:, 0]]).cpu().numpy()
    scores = model.scores(predictions.logits[-1], predictions.boxes[-1])[0].cpu()
    scale = (page["width"] / page["image"].shape[2], page["height"] / page["image"].shape[1]) * 2
    drawn = model.proposer.count if model.proposer else 0
    return Refinement(name, index, boxes * scale, (scores.numpy() >= thresholds).any(1), drawn)
