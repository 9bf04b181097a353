"""Geometric augmentation. Each page brings its own random generator, so a run can be replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sparsedoc.documents.images import Picture, Size
from sparsedoc.documents.resizing import fitted_size, resize

_SIDES_BEFORE_CROPPING = (400, 500, 600)
_NO_LIMIT = 2**31
_WHITE = (255, 255, 255)


@dataclass(frozen=True)
class Sample:
    """A page's pixels, and where the points of its annotation now lie on them."""

    pixels: np.ndarray  # (height, width, 3) RGB bytes
    matrix: np.ndarray  # (3, 3) affine transform from the annotation's coordinates to the pixels

    @classmethod
    def from_picture(cls, picture: Picture) -> "Sample":
        """Returns the page in its true proportions, before any augmentation."""
        rows, columns = picture.pixels.shape[:2]
        scale = np.diag([columns / picture.width, rows / picture.height, 1])
        return cls(picture.pixels, scale).resized(picture.proportions)

    @property
    def size(self) -> Size:
        """The width and height in pixels."""
        return Size(self.pixels.shape[1], self.pixels.shape[0])

    def moved(self, pixels: np.ndarray, affine: Sequence[Sequence[float]] | np.ndarray) -> "Sample":
        """Returns a sample of new pixels, given the (2, 3) transform from the old pixels to them."""
        return replace(self, pixels=pixels, matrix=np.vstack([affine, (0, 0, 1)]) @ self.matrix)

    def resized(self, size: Size) -> "Sample":
        """Returns the sample stretched to a size."""
        scale_x = size.width / self.size.width
        scale_y = size.height / self.size.height
        return self.moved(resize(self.pixels, size), [(scale_x, 0, 0), (0, scale_y, 0)])

    def points(self, points: np.ndarray) -> np.ndarray:
        """Maps (..., 2) points of the annotation to the pixels."""
        return points @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def corners(self, boxes: np.ndarray) -> np.ndarray:
        """Maps the annotation's xyxy boxes to (boxes, 4, 2) points on the pixels."""
        return self.points(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])

    def boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Maps the annotation's xyxy boxes to upright boxes on the pixels, clipped to the page."""
        corners = self.corners(boxes)
        width, height = self.size
        return np.hstack([corners.min(1), corners.max(1)]).clip(0, (width, height, width, height))


def flip(sample: Sample, direction: str) -> Sample:
    """Mirrors the sample. The direction is "horizontal" or "vertical"."""
    width, height = sample.size
    if direction == "horizontal":
        return sample.moved(cv2.flip(sample.pixels, 1), [(-1, 0, width), (0, 1, 0)])
    return sample.moved(cv2.flip(sample.pixels, 0), [(1, 0, 0), (0, -1, height)])


def random_crop(sample: Sample, side_range: Sequence[int], random: np.random.Generator) -> Sample:
    """Shrinks the page and cuts out a piece, as Sparse R-CNN's recipe for 300 proposals does."""

    def random_side(page_side: int) -> int:
        shortest = min(side_range[0], page_side)
        longest = min(side_range[1], page_side)
        return int(random.integers(shortest, longest, endpoint=True))

    short_side = int(random.choice(_SIDES_BEFORE_CROPPING))
    sample = sample.resized(fitted_size(sample.size, short_side, _NO_LIMIT))
    width = random_side(sample.size.width)
    height = random_side(sample.size.height)
    left = int(random.integers(sample.size.width - width, endpoint=True))
    top = int(random.integers(sample.size.height - height, endpoint=True))
    return sample.moved(sample.pixels[top : top + height, left : left + width], [(1, 0, -left), (0, 1, -top)])


def random_shift(sample: Sample, max_shift: int, random: np.random.Generator) -> Sample:
    """Shifts the page by whole pixels, which moves objects against YOLOF's coarse grid of anchors."""
    shift = random.integers(-max_shift, max_shift, 2, endpoint=True)
    affine = np.column_stack([np.eye(2), shift]).astype(float)
    pixels = cv2.warpAffine(sample.pixels, affine, sample.size, flags=cv2.INTER_NEAREST, borderValue=_WHITE)
    return sample.moved(pixels, affine)
