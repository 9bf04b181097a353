"""Box arithmetic for losses."""

from torch import Tensor


def generalized_iou(first: Tensor, second: Tensor) -> Tensor:
    """GIoU of xyxy boxes, broadcast over the leading axes."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        width, height = (high - low).clamp(min=0).unbind(-1)
        return width * height

    (low1, high1), (low2, high2) = first.chunk(2, dim=-1), second.chunk(2, dim=-1)
    overlap = area(low1.maximum(low2), high1.minimum(high2))
    union = area(low1, high1) + area(low2, high2) - overlap
    hull = area(low1.minimum(low2), high1.maximum(high2))
    return overlap / union - (hull - union) / hull
