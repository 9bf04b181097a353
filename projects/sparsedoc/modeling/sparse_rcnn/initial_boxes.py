"""Where the learned proposal boxes start: (proposals, 4) centre and size, as fractions of the page."""

import torch
from torch import Tensor


def whole_pages(count: int) -> Tensor:
    """The authors' choice."""
    return torch.tensor([0.5, 0.5, 1.0, 1.0]).repeat(count, 1)


def spread_boxes(count: int) -> Tensor:
    """Bands across the page and across each column, so that matching is steady from the first step."""
    boxes = [(0.5, 0.5, 0.9, 0.9)]
    share = (count - 1) // 3
    for centre, width, rows in ((0.5, 0.8, count - 1 - 2 * share), (0.28, 0.4, share), (0.72, 0.4, share)):
        for row in range(rows):
            boxes.append((centre, 0.05 + 0.9 * (row + 0.5) / rows, width, (0.04, 0.12, 0.28)[row % 3]))
    return torch.tensor(boxes)
