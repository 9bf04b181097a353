"""Box arithmetic for losses. Boxes are xyxy, and broadcast over the leading axes."""

from torch import Tensor


def iou(first: Tensor, second: Tensor) -> Tensor:
    overlap, union = _overlap_and_union(first, second)
    return overlap / union.clamp(min=1e-9)


def generalized_iou(first: Tensor, second: Tensor) -> Tensor:
    overlap, union = _overlap_and_union(first, second)
    hull = _area(first[..., :2].minimum(second[..., :2]), first[..., 2:].maximum(second[..., 2:]))
    return overlap / union - (hull - union) / hull


def _overlap_and_union(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    (low1, high1), (low2, high2) = first.chunk(2, dim=-1), second.chunk(2, dim=-1)
    overlap = _area(low1.maximum(low2), high1.minimum(high2))
    return overlap, _area(low1, high1) + _area(low2, high2) - overlap


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0).unbind(-1)
    return width * height
