"""Tells the stages where proposals lie: on the page, and relative to each other.

Pooled features show what a box holds. Whether a line is a running head, a heading or a caption also depends
on its place and on its neighbours.
"""

import torch
from torch import Tensor, nn

_HIDDEN_WIDTH = 16
_NEAR = 0.01  # Distances count linearly up to about this share of the page, and logarithmically beyond.


def _log_distances(distances: Tensor) -> Tensor:
    """Compresses signed distances, so that a gap between lines shows as well as one across the page."""
    return distances.sign() * (1 + distances.abs() / _NEAR).log()


class BoxEmbedding(nn.Module):
    """Turns a box's place and size into a feature, which starts as zero."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(6, width)
        self.output = nn.Linear(width, width)
        nn.init.zeros_(self.output.weight)

    def forward(self, boxes: Tensor) -> Tensor:
        """Returns (pages, proposals, width), given (pages, proposals, 4) xyxy as fractions of the page."""
        sides = _log_distances(boxes[..., 2:] - boxes[..., :2])
        return self.output(self.hidden(torch.cat([4 * boxes - 2, sides - 2], dim=2)).relu())


class GeometryBias(nn.Module):
    """Biases the attention between two proposals by the distances between their edges.

    The idea is that of Relation Networks (Hu et al., 2018) and Relation-DETR (Hou et al., 2024). They compare
    centres, but objects on a page line up by their edges.
    """

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(8, _HIDDEN_WIDTH)
        self.output = nn.Linear(_HIDDEN_WIDTH, heads, bias=False)  # Softmax would ignore a bias.

    def forward(self, boxes: Tensor) -> Tensor:
        """Returns (pages × heads, proposals, proposals), given boxes as `BoxEmbedding` takes them."""
        same_edges = torch.cat([boxes, boxes], dim=2)
        same_and_facing_edges = torch.cat([boxes, boxes[..., 2:], boxes[..., :2]], dim=2)
        distances = _log_distances(same_and_facing_edges[:, None] - same_edges[:, :, None])
        bias = self.output(self.hidden(distances).relu())
        return bias.permute(0, 3, 1, 2).flatten(0, 1)
