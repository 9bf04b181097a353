"""Proposals drawn from the page, beside the learned ones.

Each cell of one pyramid level says how near it is to an object's centre, and how far the edges are.
That finds small objects which no learned box lies on, and gives the backbone a loss at every cell.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.box_losses import generalized_iou
from sparsedoc.modeling.precision import Float32Linear
from sparsedoc.modeling.pyramid import Pyramid
from sparsedoc.modeling.sparse_rcnn.head import Proposals
from sparsedoc.modeling.sparse_rcnn.one_to_many import demote_duplicates
from sparsedoc.modeling.sparse_rcnn.targets import Targets

STRIDE = 8
_FIRST_DISTANCE = 32.0  # From a cell to each edge, before training.
_CANDIDATES_EACH = 4
_SAME_IOU = 0.7
_SPREAD = 0.18  # Of an object's heat, as a fraction of its side.
_USUAL_HEAT = 16  # The cells of a larger object count for less.


class Cells(NamedTuple):
    centres: Tensor  # (cells, 2)
    logits: Tensor  # (pages, cells, classes)
    boxes: Tensor  # (pages, cells, 4)


class ImageProposer(nn.Module):
    def __init__(self, *, count: int, width: int, num_classes: int) -> None:
        super().__init__()
        self.count = count
        self.hidden = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)
        self.class_logits = Float32Linear(width, num_classes)
        self.distances = Float32Linear(width, 4)
        self.feature = nn.Parameter(torch.randn(width))
        nn.init.constant_(self.class_logits.bias, math.log(0.01))
        nn.init.zeros_(self.distances.weight)

    def forward(self, pyramid: Pyramid, others: Proposals) -> tuple[Proposals, Cells]:
        """Returns the new proposals followed by the others, and what every cell says."""
        level = pyramid.maps[pyramid.strides.index(STRIDE)]
        pages, _, height, width = level.shape
        hidden = self.norm(self.hidden(level.permute(0, 2, 3, 1).flatten(1, 2))).relu()
        rows, columns = (torch.arange(side, device=level.device).float() for side in (height, width))
        centres = (
            torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=2).flatten(0, 1) + 0.5
        ) * STRIDE
        before, after = (_FIRST_DISTANCE * self.distances(hidden).clamp(max=5).exp()).chunk(2, dim=2)
        cells = Cells(
            centres, self.class_logits(hidden), torch.cat([centres - before, centres + after], dim=2)
        )
        boxes = self._best_boxes(
            cells.logits.detach().amax(2).view(pages, height, width), cells.boxes.detach()
        )
        features = self.feature.expand(pages, self.count, -1)
        return Proposals(
            torch.cat([boxes, others.boxes], 1), torch.cat([features, others.features], 1)
        ), cells

    def _best_boxes(self, logits: Tensor, boxes: Tensor) -> Tensor:
        heat, candidates = logits.sigmoid(), _CANDIDATES_EACH * self.count
        peaks = heat * (heat >= F.max_pool2d(heat[:, None], 3, stride=1, padding=1)[:, 0])
        # The padding is for a page with fewer cells than that.
        scores, chosen = F.pad(peaks.flatten(1), (0, candidates), value=-1.0).topk(candidates)
        boxes = boxes.gather(1, (chosen * (scores >= 0))[..., None].expand(-1, -1, 4))
        chosen = demote_duplicates(boxes, scores[..., None], _SAME_IOU)[..., 0].topk(self.count).indices
        return boxes.gather(1, chosen[..., None].expand(-1, -1, 4))


def cell_losses(cells: Cells, targets: Targets, objects: float) -> dict[str, Tensor]:
    low, high = targets.boxes[:, None].chunk(2, dim=3)
    offsets = (cells.centres[:, None] - (low + high) / 2) / (_SPREAD * (high - low)).clamp(min=0.6 * STRIDE)
    heats = (-offsets.square().sum(3) / 2).exp() * targets.filled[:, None]  # (pages, cells, slots)
    heat, slots = heats.max(2)
    total_heat = heats.sum(1).clamp(min=1e-6).gather(1, slots)
    wanted = heat[..., None] * F.one_hot(targets.classes.gather(1, slots), cells.logits.shape[2])
    errors = F.binary_cross_entropy_with_logits(cells.logits, wanted, reduction="none")
    errors = (errors * (cells.logits.sigmoid() - wanted).square() * targets.labelled[:, None]).sum(2)
    weights = (_USUAL_HEAT / total_heat).clamp(max=1).where(heat > 0.02, 1)
    misfits = 1 - generalized_iou(cells.boxes, targets.boxes.take_along_dim(slots[..., None], dim=1))
    return {
        "loss_cell_ce": 0.5 * (errors * weights).sum() / objects,
        "loss_cell_giou": 4 * (misfits * heat / total_heat).sum() / objects,
    }
