"""Losses that make a Sparse R-CNN go on answering as its starting model did for the classes that it keeps.

Leaving those classes out of the loss is not enough, because the layers that they share with the
new classes drift. So a frozen copy of the starting model (the teacher) sees every training page,
and the model that is being trained (the student) is pulled towards its features, scores and boxes.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_iou

from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.batching import Page
from sparsedoc.modeling.pyramid import Pyramid, fpn_pyramid, trunk_of
from sparsedoc.modeling.sparse_rcnn.head import Predictions, Proposals
from sparsedoc.modeling.sparse_rcnn.image_proposals import Cells

REPLAYED = "replayed"  # The key that marks a page as generated for replay, and not one of the user's.
LOSS_PREFIX = "loss_kept_"
_FEATURE_WEIGHT = 20.0
_BOX_WEIGHT = 2.0
_CELL_WEIGHT = 0.05  # A page has thousands of cells, and a few dozen proposals.
_BOX_TOLERANCE = 0.05  # Below this fraction of a box's side, the loss is quadratic.
_SAME_OBJECT_IOU = 0.5


class _Outputs(NamedTuple):
    """What a Sparse R-CNN computes on the way to its detections."""

    pyramid: Pyramid
    proposals: Proposals
    predictions: Predictions
    cells: Cells | None


class _Candidates(NamedTuple):
    """Possible objects: logits (pages, candidates, classes) and xyxy boxes (pages, candidates, 4)."""

    logits: Tensor
    boxes: Tensor


class Distillation(nn.Module):
    """Stands in for the student during training, and adds the distillation losses to its own."""

    def __init__(self, student: SparseRCNN, *, kept: Sequence[int], added: Sequence[int]) -> None:
        """Copies the student as it is now, to be the teacher.

        Args:
            kept: the classes that the teacher knows and the training pages do not label.
            added: the classes that the teacher does not know.
        """
        super().__init__()
        self.backbone = student.backbone  # The optimiser knows the backbone's parameters by this name.
        self.student = student
        self.teacher = copy.deepcopy(student).requires_grad_(False)
        self._kept = list(kept)
        self._added = list(added)

    def train(self, mode: bool = True) -> Self:
        """Switches the student's mode. The teacher always stays as it is in evaluation."""
        super().train(mode)
        self.teacher.eval()
        return self

    def forward(self, pages: Sequence[Page]) -> dict[str, Tensor]:
        """Returns the named losses. Replayed pages go through on their own, which saves padding."""
        totals: dict[str, Tensor] = {}
        for replayed in (False, True):
            group = [page for page in pages if page.get(REPLAYED, False) == replayed]
            if group:
                losses = self._losses(group, len(pages))
                totals = {name: totals.get(name, 0) + loss for name, loss in losses.items()}
        return totals

    def _losses(self, pages: Sequence[Page], pages_in_pass: int) -> dict[str, Tensor]:
        losses, student = self._run_student(pages)
        teacher = self._run_teacher(pages, student.proposals)
        count = teacher.proposals.boxes.shape[1]  # The student's further proposals are for denoising.
        sums = {
            "features": _FEATURE_WEIGHT * len(pages) * _feature_drift(student.pyramid, teacher.pyramid),
            "stages": self._distillation_loss(
                _all_stages(student.predictions, count), _all_stages(teacher.predictions, count), pages
            ),
        }
        if student.cells is not None and teacher.cells is not None:
            sums["cells"] = _CELL_WEIGHT * self._distillation_loss(
                _Candidates(student.cells.logits, student.cells.boxes),
                _Candidates(teacher.cells.logits, teacher.cells.boxes),
                pages,
            )
        return losses | {f"{LOSS_PREFIX}{name}": loss / pages_in_pass for name, loss in sums.items()}

    def _run_student(self, pages: Sequence[Page]) -> tuple[dict[str, Tensor], _Outputs]:
        """Returns the student's own losses, and what it computed on the way to them."""
        with _recording(self.student.head) as head_calls, _recording(self.student.proposer) as proposer_calls:
            losses = self.student(pages)
        # A composite backbone runs the head once for each of its members, and the lead comes first.
        (pyramid, proposals), predictions = head_calls[0]
        cells = None
        if proposer_calls:
            _, (_, cells) = proposer_calls[0]
        return losses, _Outputs(pyramid, proposals, predictions, cells)

    @torch.no_grad()
    def _run_teacher(self, pages: Sequence[Page], student_proposals: Proposals) -> _Outputs:
        """Refines the boxes that the student drew from the page, so that the two compare in pairs."""
        teacher = self.teacher
        images = teacher.preprocess_image(pages)
        stages = trunk_of(teacher.backbone)(images.tensor)
        pyramid = fpn_pyramid(teacher.backbone, stages, teacher.in_features, False)
        extents = torch.tensor([(width, height) * 2 for height, width in images.image_sizes])
        extents = extents.to(teacher.device, non_blocking=True)
        proposals, cells = teacher.propose(pyramid, extents)
        if teacher.proposer is not None:
            drawn = teacher.proposer.count
            proposals.boxes[:, :drawn] = student_proposals.boxes[:, :drawn]
        return _Outputs(pyramid, proposals, teacher.head(pyramid, proposals), cells)

    def _distillation_loss(self, student: _Candidates, teacher: _Candidates, pages: Sequence[Page]) -> Tensor:
        """Returns the loss on scores and boxes, summed over the pages."""
        wanted = teacher.logits[..., self._kept].sigmoid()
        # The user's labels overrule the teacher, which may take a stamp for a figure.
        wanted = wanted * ~_lies_on_a_labelled_object(teacher.boxes, pages)[..., None]
        confidence = wanted.amax(2, keepdim=True)

        kept_logits = student.logits[..., self._kept]
        cross_entropy = F.binary_cross_entropy_with_logits(kept_logits, wanted, reduction="sum")
        entropy = (torch.special.entr(wanted) + torch.special.entr(1 - wanted)).sum()
        # A new class that had never been set against a table or a formula would claim some of them.
        claims = (F.softplus(student.logits[..., self._added]) * confidence.square()).sum()

        sides = (teacher.boxes[..., 2:] - teacher.boxes[..., :2]).clamp(min=1).tile(2)
        offsets = (student.boxes - teacher.boxes) / sides
        misfits = F.smooth_l1_loss(offsets, torch.zeros_like(offsets), reduction="none", beta=_BOX_TOLERANCE)
        return cross_entropy - entropy + claims + _BOX_WEIGHT * (misfits * confidence).sum()


@contextmanager
def _recording(module: nn.Module | None) -> Iterator[list[tuple[Any, Any]]]:
    """Yields a list that receives the inputs and the output of each call of the module."""
    calls: list[tuple[Any, Any]] = []
    if module is None:
        yield calls
        return
    with module.register_forward_hook(lambda _, inputs, output: calls.append((inputs, output))):
        yield calls


def _all_stages(predictions: Predictions, count: int) -> _Candidates:
    """Returns what every stage made of the first `count` proposals."""
    logits = predictions.logits[:, :, :count].transpose(0, 1).flatten(1, 2)
    boxes = predictions.boxes[:, :, :count].transpose(0, 1).flatten(1, 2)
    return _Candidates(logits, boxes)


def _feature_drift(student: Pyramid, teacher: Pyramid) -> Tensor:
    """Returns the mean squared difference between their levels, relative to the teacher's variance."""
    first = 0 if student.deferred is None else 1  # A deferred level has not been computed.
    drifts = [
        F.mse_loss(level.float(), wanted.float()) / wanted.float().var().clamp(min=1e-6)
        for level, wanted in zip(student.maps[first:], teacher.maps[first:], strict=True)
    ]
    return torch.stack(drifts).mean()


def _lies_on_a_labelled_object(boxes: Tensor, pages: Sequence[Page]) -> Tensor:
    """Tells, for xyxy boxes (pages, regions, 4), which are much the same as a box that the user labelled."""
    answers = []
    for page_boxes, page in zip(boxes, pages, strict=True):
        labelled = page["instances"].gt_boxes.tensor.to(boxes.device, non_blocking=True)
        answers.append((box_iou(page_boxes, labelled) > _SAME_OBJECT_IOU).any(1))
    return torch.stack(answers)
