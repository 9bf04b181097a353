"""Proposals drawn from the page, beside the learned ones.

Each cell of one pyramid level predicts how near it is to an object's centre (its heat), and how far the
edges are. That finds small objects which no learned box lies on, and gives the backbone a loss at every cell.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.box_losses import generalized_iou
from sparsedoc.modeling.partial_labels import in_crowd
from sparsedoc.modeling.precision import Float32Linear
from sparsedoc.modeling.pyramid import Pyramid
from sparsedoc.modeling.sparse_rcnn.head import Proposals
from sparsedoc.modeling.sparse_rcnn.one_to_many import demote_duplicates
from sparsedoc.modeling.sparse_rcnn.targets import Targets

STRIDE = 8
_INITIAL_DISTANCE = 32.0  # The pixels from a cell to each edge of its box, before training.
_CANDIDATES_PER_PROPOSAL = 4
_DUPLICATE_IOU = 0.7
_TIE_BREAK = 2.0**-30  # It is so small that even the last cell of a huge page outranks the padding.
_HEAT_SIGMA = 0.18  # The spread of an object's heat, as a fraction of its side.
_USUAL_TOTAL_HEAT = 16  # The cells of a larger object count for less.
_BACKGROUND_HEAT = 0.02  # A cell with no more heat than this belongs to no object.


class Cells(NamedTuple):
    """What every cell of the level predicts."""

    centres: Tensor  # (cells, 2) x and y in pixels
    logits: Tensor  # (pages, cells, classes)
    boxes: Tensor  # (pages, cells, 4) xyxy in pixels


class ImageProposer(nn.Module):
    """Proposes the boxes of the `count` cells that are most like an object's centre."""

    def __init__(
        self, *, count: int, width: int, num_classes: int, peak_window: tuple[int, int] = (3, 3)
    ) -> None:
        """Creates the dense head.

        Args:
            peak_window: the rows and columns of cells among which a proposing cell is the hottest.
                Lines of text can lie in neighbouring rows.
        """
        super().__init__()
        self.peak_window = peak_window
        self.count = count
        self.hidden = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)
        self.class_logits = Float32Linear(width, num_classes)
        self.distances = Float32Linear(width, 4)
        self.feature = nn.Parameter(torch.randn(width))
        nn.init.constant_(self.class_logits.bias, math.log(0.01))
        nn.init.zeros_(self.distances.weight)

    def forward(self, pyramid: Pyramid, others: Proposals) -> tuple[Proposals, Cells]:
        """Returns the new proposals followed by the others, and what every cell predicts."""
        level = pyramid.maps[pyramid.strides.index(STRIDE)]
        pages, _, height, width = level.shape
        hidden = self.norm(self.hidden(level.permute(0, 2, 3, 1).flatten(1, 2))).relu()
        centres = _cell_centres(height, width, level.device)
        distances = _INITIAL_DISTANCE * self.distances(hidden).clamp(max=5).exp()
        to_top_left, to_bottom_right = distances.chunk(2, dim=2)
        logits = self.class_logits(hidden)
        cell_boxes = torch.cat([centres - to_top_left, centres + to_bottom_right], dim=2)
        boxes = self._best_boxes(logits.detach().amax(2).view(pages, height, width), cell_boxes.detach())
        features = self.feature.expand(pages, self.count, -1)
        proposals = others._replace(
            boxes=torch.cat([boxes, others.boxes], 1), features=torch.cat([features, others.features], 1)
        )
        return proposals, Cells(centres, logits, cell_boxes)

    def _best_boxes(self, logits: Tensor, boxes: Tensor) -> Tensor:
        """Returns (pages, count, 4) boxes, given (pages, height, width) logits and every cell's box."""
        heat = logits.sigmoid()
        candidates = _CANDIDATES_PER_PROPOSAL * self.count
        padding = [side // 2 for side in self.peak_window]
        hottest = F.max_pool2d(heat[:, None], self.peak_window, stride=1, padding=padding)[:, 0]
        peaks = heat * (heat >= hottest)
        # The padding is for a page with fewer cells than candidates.
        scores = F.pad(peaks.flatten(1), (0, candidates), value=-1.0)
        chosen = _top_indices(scores, candidates)
        scores = scores.gather(1, chosen)
        boxes = boxes.gather(1, (chosen * (scores >= 0))[..., None].expand(-1, -1, 4))
        scores = demote_duplicates(boxes, scores[..., None], _DUPLICATE_IOU)[..., 0]
        chosen = _top_indices(scores, self.count)
        return boxes.gather(1, chosen[..., None].expand(-1, -1, 4))


def _top_indices(scores: Tensor, count: int) -> Tensor:
    """Returns the indices of each row's highest scores, where the earlier of two zeros ranks higher.

    A small page has fewer peaks than proposals, so cells of score zero fill up. PyTorch's `topk` breaks such
    ties in another way than ONNX's, and through attention every proposal moves the others' results.
    """
    positions = torch.arange(scores.shape[1], device=scores.device)
    return scores.where(scores != 0, positions * -_TIE_BREAK).topk(count).indices


def _cell_centres(height: int, width: int, device: torch.device) -> Tensor:
    """Returns (cells, 2) x and y in pixels, row by row."""
    rows = torch.arange(height, device=device).float()
    columns = torch.arange(width, device=device).float()
    corners = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=2).flatten(0, 1)
    return (corners + 0.5) * STRIDE


def cell_losses(cells: Cells, targets: Targets, num_objects: float) -> dict[str, Tensor]:
    """Returns the cells' losses against a Gaussian of heat around each object's centre."""
    low, high = targets.boxes[:, None].chunk(2, dim=3)
    sigmas = (_HEAT_SIGMA * (high - low)).clamp(min=0.6 * STRIDE)
    offsets = (cells.centres[:, None] - (low + high) / 2) / sigmas
    heat_by_slot = (-offsets.square().sum(3) / 2).exp() * targets.filled[:, None]  # (pages, cells, slots)
    heat, slots = heat_by_slot.max(2)
    total_heat = heat_by_slot.sum(1).clamp(min=1e-6).gather(1, slots)
    on_object = heat > _BACKGROUND_HEAT

    target_scores = heat[..., None] * F.one_hot(targets.classes.gather(1, slots), cells.logits.shape[2])
    errors = F.binary_cross_entropy_with_logits(cells.logits, target_scores, reduction="none")
    focus = (cells.logits.sigmoid() - target_scores).square()
    class_losses = (errors * focus * targets.labelled[:, None]).sum(2)
    weights = (_USUAL_TOTAL_HEAT / total_heat).clamp(max=1).where(on_object, 1)
    if targets.crowds is not None:
        squares = torch.cat([cells.centres - STRIDE / 2, cells.centres + STRIDE / 2], dim=1)
        weights = weights * (on_object | ~in_crowd(squares, targets.crowds))

    box_losses = 1 - generalized_iou(cells.boxes, targets.boxes.take_along_dim(slots[..., None], dim=1))
    return {
        "loss_cell_ce": 0.5 * (class_losses * weights).sum() / num_objects,
        "loss_cell_giou": 4 * (box_losses * heat / total_heat).sum() / num_objects,
    }
