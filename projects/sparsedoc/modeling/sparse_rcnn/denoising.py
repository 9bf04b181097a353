"""Extra training proposals made by disturbing the true boxes.

Matching changes its mind often early in training. These proposals know their object from the
start, so the stages learn to refine boxes in a fraction of the steps.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sparsedoc.modeling.sparse_rcnn.head import Proposals
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED
from sparsedoc.modeling.sparse_rcnn.targets import Targets


class Denoiser(nn.Module):
    """Adds groups of noised true boxes to the proposals, as DN-DETR does."""

    def __init__(self, *, count: int, noise: float, width: int) -> None:
        """Creates the one learned feature that all added proposals start from.

        Args:
            count: proposals added to every page.
            noise: how far an edge may move, as a fraction of the box's side. Below 0.5.
        """
        super().__init__()
        self.count = count
        self.noise = noise
        self.feature = nn.Parameter(torch.randn(width))

    def forward(
        self, learned: Proposals, targets: Targets, seeds: Sequence[int | None]
    ) -> tuple[Proposals, Tensor]:
        """Returns the learned proposals followed by the new ones, and the new ones' slots (pages, count)."""
        pages, learned_count = learned.boxes.shape[:2]
        slots, shifts, groups = (
            torch.from_numpy(array).to(targets.boxes.device, non_blocking=True)
            for array in self._draw(targets.counts, seeds, learned_count)
        )
        true_boxes = targets.boxes.take_along_dim(slots.clamp(min=0)[..., None], dim=1)
        sides = (true_boxes[..., 2:] - true_boxes[..., :2]).repeat(1, 1, 2)
        boxes = torch.cat([learned.boxes, true_boxes + shifts * sides], dim=1)
        features = torch.cat([learned.features, self.feature.expand(pages, self.count, -1)], dim=1)
        # A group holds each object once and is seen by no other, or it would give the answer away.
        attention_mask = (groups[:, :, None] != groups[:, None, :]) & (groups[:, None, :] != 0)
        return Proposals(boxes, features, learned.extents, attention_mask), slots

    def _draw(
        self, object_counts: Sequence[int], seeds: Sequence[int | None], learned_count: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Draws each page's random choices from its seed.

        Returns:
            The new proposals' slots (pages, count) and the shifts of their edges (pages, count, 4), and
            the group of every proposal (pages, learned + count). The learned proposals are group 0.
        """
        pages = len(seeds)
        slots = np.full((pages, self.count), UNMATCHED)
        shifts = np.empty((pages, self.count, 4), np.float32)
        groups = np.zeros((pages, learned_count + self.count), int)
        for page, (objects, seed) in enumerate(zip(object_counts, seeds, strict=True)):
            random = np.random.default_rng(seed)
            directions = random.uniform(-1, 1, (self.count, 4))
            # Strengths vary, so that late stages also practise on boxes that are nearly right.
            strengths = random.uniform(0, self.noise, (self.count, 1))
            shifts[page] = directions * strengths
            groups[page, learned_count:] = 1 + np.arange(self.count) // max(objects, 1)
            if objects:
                slots[page] = np.resize(random.permutation(objects), self.count)
        return slots, shifts, groups
