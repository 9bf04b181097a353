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
    """Returns each stage's boxes on one page, or None for a model that is not a Sparse R-CNN.

    The page is from the last dataset, and has as near to three objects as any.
    """
    if not isinstance(model, SparseRCNN):
        return None
    name, evaluation = list(evaluations.items())[-1]
    index = int(np.abs(evaluation.truth.objects_per_page() - 3).argmin())
    page = PageMapper(cfg, is_train=False)(evaluation.truth[index])
    calls = []
    hook = model.head.register_forward_hook(lambda _, inputs, output: calls.append((inputs[1], output)))
    with hook, torch.no_grad():
        model.eval()([page])
    proposals, predictions = calls[0]
    boxes = torch.cat([proposals.boxes, predictions.boxes[:, 0]]).cpu().numpy()
    scores = model.scores(predictions.logits[-1], predictions.boxes[-1])[0].cpu().numpy()
    _, height, width = page["image"].shape
    scale = (page["width"] / width, page["height"] / height) * 2
    drawn = model.proposer.count if model.proposer else 0
    return Refinement(name, index, boxes * scale, (scores >= thresholds).any(1), drawn)
