"""Where the learned proposal boxes start: (proposals, 4) centre and size, as fractions of the page."""

import torch
from torch import Tensor

_BAND_HEIGHTS = (0.04, 0.12, 0.28)


def whole_pages(count: int) -> Tensor:
    """Returns boxes that all cover the whole page, which is the authors' choice."""
    return torch.tensor([0.5, 0.5, 1.0, 1.0]).repeat(count, 1)


def spread_boxes(count: int) -> Tensor:
    """Returns bands across the page and across each column, so that matching is steady from the start."""
    per_column = (count - 1) // 3
    groups = [  # Each has a centre in x, a width and a number of bands.
        (0.5, 0.8, count - 1 - 2 * per_column),
        (0.28, 0.4, per_column),
        (0.72, 0.4, per_column),
    ]
    boxes = [(0.5, 0.5, 0.9, 0.9)]
    for centre_x, width, bands in groups:
        for band in range(bands):
            centre_y = 0.05 + 0.9 * (band + 0.5) / bands
            boxes.append((centre_x, centre_y, width, _BAND_HEIGHTS[band % len(_BAND_HEIGHTS)]))
    return torch.tensor(boxes)
