"""Losses that make a Sparse R-CNN go on answering as its starting model did for the classes that it keeps.

Leaving those classes out of the loss is not enough, because the layers that they share with the
new classes drift. So a frozen copy of the starting model (the teacher) sees every training page,
and the model that is being trained (the student) is pulled towards its features, scores and boxes.
"""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_iou

from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.batching import Page
from sparsedoc.modeling.pyramid import Pyramid, fpn_pyramid, trunk_of

REPLAYED = "replayed"  # The key that marks a page as generated for replay, and not one of the user's.
_FEATURE_WEIGHT = 20.0
_SCORE_WEIGHT = 2.0
_BOX_WEIGHT = 2.0
_CELL_WEIGHT = 0.1  # A page has thousands of cells, and a few dozen proposals.
_BOX_TOLERANCE = 0.05  # Below this fraction of a box's side, the loss is quadratic.
_SAME_OBJECT_IOU = 0.5


class _Call(NamedTuple):
    """One call of a module."""

    inputs: tuple[Any, ...]
    output: Any


class _Comparison(NamedTuple):
    """What student and teacher make of the same regions. Each tensor is (pages, regions, ...).

    Attributes:
        boxes: the regions, as xyxy in pixels.
        box_errors: how far the student's box is from the teacher's, in four fractions of its sides.
    """

    boxes: Tensor
    logits: Tensor
    teacher_logits: Tensor
    box_errors: Tensor


class Distillation(nn.Module):
    """Stands in for the student during training, and adds the distillation losses to its own."""

    def __init__(self, student: SparseRCNN, *, kept: Sequence[int], added: Sequence[int]) -> None:
        """Copies the student as it is now, to be the teacher.

        Args:
            kept: the classes that the teacher knows and the training pages do not label.
            added: the classes that the teacher does not know.
        """
        super().__init__()
        # The teacher looks where the student does, so no loss would notice these boxes moving away.
        student.init_proposal_boxes.requires_grad_(False)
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
        student = self.student
        with (
            _recording([student.head]) as head_calls,
            _recording([student.head.pooler]) as pooler_calls,
            _recording(student.head.head_series) as stage_calls,
            _recording([] if student.proposer is None else [student.proposer]) as proposer_calls,
        ):
            losses = student(pages)
        # A composite backbone runs the head once for each of its members, and the lead comes first.
        pyramid, _ = head_calls[0].inputs
        teacher_pyramid = self._teacher_pyramid(pages)
        stages = self._compare_stages(teacher_pyramid, head_calls[0].output.boxes, pooler_calls, stage_calls)
        sums = {
            "loss_kept_features": _FEATURE_WEIGHT * len(pages) * _feature_drift(pyramid, teacher_pyramid),
            "loss_kept_stages": self._distillation_loss(stages, pages),
        }
        if proposer_calls:
            cells = self._compare_cells(teacher_pyramid, proposer_calls[0])
            sums["loss_kept_cells"] = _CELL_WEIGHT * self._distillation_loss(cells, pages)
        return losses | {name: loss / pages_in_pass for name, loss in sums.items()}

    def _teacher_pyramid(self, pages: Sequence[Page]) -> Pyramid:
        teacher = self.teacher
        stages = trunk_of(teacher.backbone)(teacher.preprocess_image(pages).tensor)
        return fpn_pyramid(teacher.backbone, stages, teacher.in_features, False)

    def _compare_stages(
        self, pyramid: Pyramid, boxes: Tensor, pooler_calls: Sequence[_Call], stage_calls: Sequence[_Call]
    ) -> _Comparison:
        """Shows each of the teacher's stages the regions that the student's stage looked at.

        Left to follow its own boxes, the teacher would soon be looking at other objects.

        Args:
            pyramid: the teacher's.
            boxes: (stages, pages, proposals, 4), as the student's stages refined them.
        """
        teacher = self.teacher
        pages = boxes.shape[1]
        features = teacher.init_proposal_features.weight
        if teacher.proposer is not None:
            features = torch.cat([teacher.proposer.feature.expand(teacher.proposer.count, -1), features])
        count = len(features)  # The student's further proposals are for denoising.
        features = features.expand(pages, -1, -1)

        def without_denoising(rows: Tensor) -> Tensor:
            return rows.detach().unflatten(0, (pages, -1))[:, :count].flatten(0, 1)

        comparisons = []
        for index, stage in enumerate(list(teacher.head.head_series) * teacher.head.runs):
            _, regions, page_of_region = pooler_calls[index].inputs
            pooled = teacher.head.pooler(
                pyramid, without_denoising(regions), without_denoising(page_of_region)
            )
            features, teacher_logits, teacher_deltas = stage(features, pooled, None)
            _, logits, deltas = stage_calls[index].output
            errors = deltas[:, :count] - teacher_deltas
            comparisons.append(
                _Comparison(boxes[index, :, :count], logits[:, :count], teacher_logits, errors)
            )
        return _Comparison(*(torch.cat(parts, dim=1) for parts in zip(*comparisons, strict=True)))

    def _compare_cells(self, pyramid: Pyramid, proposer_call: _Call) -> _Comparison:
        """Compares what the two proposers predict for each cell. `pyramid` is the teacher's."""
        assert self.teacher.proposer is not None
        _, learned_proposals = proposer_call.inputs
        _, cells = proposer_call.output
        _, wanted = self.teacher.proposer(pyramid, learned_proposals)
        sides = (wanted.boxes[..., 2:] - wanted.boxes[..., :2]).clamp(min=1).tile(2)
        return _Comparison(wanted.boxes, cells.logits, wanted.logits, (cells.boxes - wanted.boxes) / sides)

    def _distillation_loss(self, comparison: _Comparison, pages: Sequence[Page]) -> Tensor:
        """Returns the loss summed over the pages. It is zero where the student agrees with the teacher."""
        boxes, logits, teacher_logits, box_errors = comparison
        wanted = teacher_logits[..., self._kept].sigmoid()
        # The user's labels overrule the teacher, which may take a stamp for a figure.
        wanted = wanted * ~_lies_on_a_labelled_object(boxes.detach(), pages)[..., None]
        confidence = wanted.amax(2, keepdim=True)

        cross_entropy = F.binary_cross_entropy_with_logits(logits[..., self._kept], wanted, reduction="sum")
        entropy = (torch.special.entr(wanted) + torch.special.entr(1 - wanted)).sum()
        # A new class that had never been set against a table or a formula would claim some of them.
        claims = (F.softplus(logits[..., self._added]) * confidence.square()).sum()
        no_errors = torch.zeros_like(box_errors)
        misfits = F.smooth_l1_loss(box_errors, no_errors, reduction="none", beta=_BOX_TOLERANCE)
        return _SCORE_WEIGHT * (cross_entropy - entropy + claims) + _BOX_WEIGHT * (misfits * confidence).sum()


@contextmanager
def _recording(modules: Iterable[nn.Module]) -> Iterator[list[_Call]]:
    """Yields a list that receives every call of the modules, in order."""
    calls: list[_Call] = []

    def record(_: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        calls.append(_Call(inputs, output))

    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_hook(record))
        yield calls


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
