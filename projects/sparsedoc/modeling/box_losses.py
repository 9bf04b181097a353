"""Box arithmetic for losses. Boxes are xyxy, and broadcast over the leading axes."""

from torch import Tensor

_TINY_AREA = 1e-9


def iou(first: Tensor, second: Tensor) -> Tensor:
    """Returns the intersection over union, which is 0 for two empty boxes."""
    intersection, union = _intersection_and_union(first, second)
    return intersection / union.clamp(min=_TINY_AREA)


def generalized_iou(first: Tensor, second: Tensor) -> Tensor:
    """Returns the IoU, less the share of the boxes' hull that neither covers."""
    intersection, union = _intersection_and_union(first, second)
    hull = _area(first[..., :2].minimum(second[..., :2]), first[..., 2:].maximum(second[..., 2:]))
    return intersection / union - (hull - union) / hull


def intersection_over_area(first: Tensor, second: Tensor) -> Tensor:
    """Returns the share of the first box that lies inside the second."""
    intersection, _ = _intersection_and_union(first, second)
    return intersection / _area(first[..., :2], first[..., 2:]).clamp(min=_TINY_AREA)


def _intersection_and_union(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    first_low, first_high = first.chunk(2, dim=-1)
    second_low, second_high = second.chunk(2, dim=-1)
    intersection = _area(first_low.maximum(second_low), first_high.minimum(second_high))
    return intersection, _area(first_low, first_high) + _area(second_low, second_high) - intersection


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0).unbind(-1)
    return width * height
