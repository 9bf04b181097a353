"""Geometric augmentation. Each page brings its own random generator, so a run can be replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sparsedoc.documents.images import Picture, Size
from sparsedoc.documents.resizing import fitted_size, resize


@dataclass(frozen=True)
class Sample:
    """A page's pixels, and where the points of its annotation now lie on them."""

    pixels: np.ndarray
    matrix: np.ndarray  # (3, 3) affine, from the annotation's coordinates

    @classmethod
    def of(cls, picture: Picture) -> "Sample":
        rows, columns = picture.pixels.shape[:2]
        scale = np.diag([columns / picture.width, rows / picture.height, 1])
        return cls(picture.pixels, scale).resized(picture.proportions)

    @property
    def size(self) -> Size:
        return Size(self.pixels.shape[1], self.pixels.shape[0])

    def moved(self, pixels: np.ndarray, affine: Sequence[Sequence[float]] | np.ndarray) -> "Sample":
        return replace(self, pixels=pixels, matrix=np.vstack([affine, (0, 0, 1)]) @ self.matrix)

    def resized(self, size: Size) -> "Sample":
        across, down = size.width / self.size.width, size.height / self.size.height
        return self.moved(resize(self.pixels, size), [(across, 0, 0), (0, down, 0)])

    def points(self, points: np.ndarray) -> np.ndarray:
        """Maps (..., 2) points of the annotation to the pixels."""
        return points @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def corners(self, boxes: np.ndarray) -> np.ndarray:
        """Maps the annotation's xyxy boxes to (boxes, 4, 2) points on the pixels."""
        return self.points(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])

    def boxes(self, boxes: np.ndarray) -> np.ndarray:
        """The upright boxes around `corners`, as far as they are on the page."""
        corners = self.corners(boxes)
        return np.hstack([corners.min(1), corners.max(1)]).clip(0, self.size * 2)


def flip(sample: Sample, direction: str) -> Sample:
    width, height = sample.size
    if direction == "horizontal":
        return sample.moved(cv2.flip(sample.pixels, 1), [(-1, 0, width), (0, 1, 0)])
    return sample.moved(cv2.flip(sample.pixels, 0), [(1, 0, 0), (0, -1, height)])


def random_crop(sample: Sample, side_range: Sequence[int], random: np.random.Generator) -> Sample:
    """The crop of the 300-proposal recipe: shrink the page, then cut out a piece."""
    sample = sample.resized(fitted_size(sample.size, int(random.choice([400, 500, 600])), 2**31))
    width, height = (
        int(random.integers(min(side_range[0], side), min(side_range[1], side), endpoint=True))
        for side in sample.size
    )
    left = int(random.integers(sample.size.width - width, endpoint=True))
    top = int(random.integers(sample.size.height - height, endpoint=True))
    return sample.moved(sample.pixels[top : top + height, left : left + width], [(1, 0, -left), (0, 1, -top)])


def random_shift(sample: Sample, farthest: int, random: np.random.Generator) -> Sample:
    """YOLOF's augmentation, which moves objects against its coarse grid of anchors."""
    affine = np.column_stack([np.eye(2), random.integers(-farthest, farthest, 2, endpoint=True)]).astype(
        float
    )
    return sample.moved(
        cv2.warpAffine(sample.pixels, affine, sample.size, flags=cv2.INTER_NEAREST, borderValue=(255,) * 3),
        affine,
    )
