"""Which way a page is read."""

import numpy as np

from sparsedoc.documents.geometry import box_centres, transform_boxes, upright_matrix
from sparsedoc.documents.text_layer import Characters
from sparsedoc.pipeline.state import PageState

_FEWEST_LETTERS = 20
# Hebrew, Arabic and their neighbours, and their presentation forms.
_RIGHT_TO_LEFT = ((0x590, 0x8FF), (0xFB1D, 0xFDFF), (0xFE70, 0xFEFC))
_LEFT_TO_RIGHT = ((0x41, 0x5A), (0x61, 0x7A), (0xC0, 0x58F), (0x900, 0x1FFF), (0x3040, 0xD7AF))
_EAST_ASIAN = ((0x3040, 0x9FFF),)
_MIRROR = np.diag([-1.0, 1, 1])


def reading_matrix(page: PageState) -> np.ndarray:
    """Returns the (3, 3) matrix after which the page's lines run to the right and follow one another down."""
    upright = upright_matrix(page.looks[0].rotation)
    if page.text is None:
        return upright
    characters = page.text.characters
    leftward = _among(characters.codes, _RIGHT_TO_LEFT).sum()
    if leftward > max(_among(characters.codes, _LEFT_TO_RIGHT).sum(), _FEWEST_LETTERS):
        return _MIRROR @ upright
    if _is_vertical(characters, upright):
        return upright_matrix(90) @ upright
    return upright


def _among(codes: np.ndarray, ranges: tuple[tuple[int, int], ...]) -> np.ndarray:
    return np.any([(codes >= first) & (codes <= last) for first, last in ranges], axis=0)


def _is_vertical(characters: Characters, upright: np.ndarray) -> bool:
    """Whether most of the text is Chinese or Japanese in which each character stands below the last."""
    boxes = characters.boxes[_among(characters.codes, _EAST_ASIAN)]
    across, down = np.diff(box_centres(transform_boxes(boxes, upright)), axis=0).T
    return bool((down > np.abs(across)).sum() > max(len(characters.codes) / 2, _FEWEST_LETTERS))
