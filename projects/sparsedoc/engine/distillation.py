"""Losses that make a Sparse R-CNN go on answering as its starting model did for the classes that it keeps.

Leaving those classes out of the loss is not enough, because the layers that they share with the
new classes drift. So the backbone is frozen, and the head that is being trained (the student) is
pulled towards the scores and boxes of a frozen copy of the starting head (the teacher).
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

REPLAYED = "replayed"  # The key that marks a page as generated for replay, and not one of the user's.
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
        """Freezes the student's backbone, and takes its other layers as they are now for the teacher.

        Args:
            kept: the classes that the teacher knows and the training pages do not label.
            added: the classes that the teacher does not know.
        """
        super().__init__()
        student.backbone.requires_grad_(False)
        student.init_proposal_boxes.requires_grad_(False)
        self.student = student
        # The memo makes the copy share the backbone.
        self.teacher = copy.deepcopy(student, {id(student.backbone): student.backbone}).requires_grad_(False)
        self._kept = list(kept)
        self._added = list(added)

    def train(self, mode: bool = True) -> Self:
        """Switches the student's head only. Batch norms in the backbone keep their statistics."""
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
        proposers = [] if student.proposer is None else [student.proposer]
        with (
            _recording([student.head]) as head_calls,
            _recording(student.head.head_series) as stage_calls,
            _recording(proposers) as proposer_calls,
        ):
            losses = student(pages)
        # A composite backbone runs the head once for each of its members, and the lead comes first.
        stages = self._compare_stages(head_calls[0], stage_calls)
        losses["loss_kept"] = self._distillation_loss(stages, pages) / pages_in_pass
        if proposer_calls:
            cells = self._compare_cells(proposer_calls[0])
            losses["loss_kept_cells"] = _CELL_WEIGHT * self._distillation_loss(cells, pages) / pages_in_pass
        return losses

    def _compare_stages(self, head_call: _Call, stage_calls: Sequence[_Call]) -> _Comparison:
        """Shows each of the teacher's stages the regions that the student's stage pooled.

        Left to follow its own boxes, the teacher would soon be looking at other objects.
        """
        teacher = self.teacher
        features = teacher.init_proposal_features.weight
        if teacher.proposer is not None:
            features = torch.cat([teacher.proposer.feature.expand(teacher.proposer.count, -1), features])
        count = len(features)  # The student's further proposals are for denoising.
        pages = head_call.output.boxes.shape[1]
        features = features.expand(pages, -1, -1)
        stages = list(teacher.head.head_series) * teacher.head.runs
        comparisons = []
        for stage, call, boxes in zip(stages, stage_calls, head_call.output.boxes, strict=False):
            regions = call.inputs[1].detach().unflatten(0, (pages, -1))[:, :count].flatten(0, 1)
            features, teacher_logits, teacher_deltas = stage(features, regions, None)
            _, logits, deltas = call.output
            errors = deltas[:, :count] - teacher_deltas
            comparisons.append(_Comparison(boxes[:, :count], logits[:, :count], teacher_logits, errors))
        return _Comparison(*(torch.cat(parts, dim=1) for parts in zip(*comparisons, strict=True)))

    def _compare_cells(self, proposer_call: _Call) -> _Comparison:
        assert self.teacher.proposer is not None
        _, cells = proposer_call.output
        with torch.no_grad():
            _, wanted = self.teacher.proposer(*proposer_call.inputs)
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


def _lies_on_a_labelled_object(boxes: Tensor, pages: Sequence[Page]) -> Tensor:
    """Tells, for xyxy boxes (pages, regions, 4), which are much the same as a box that the user labelled."""
    answers = []
    for page_boxes, page in zip(boxes, pages, strict=True):
        labelled = page["instances"].gt_boxes.tensor.to(boxes.device, non_blocking=True)
        answers.append((box_iou(page_boxes, labelled) > _SAME_OBJECT_IOU).any(1))
    return torch.stack(answers)
