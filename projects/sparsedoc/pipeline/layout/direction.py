"""Which way a page is read: by its characters if it has enough, and otherwise by its boxes."""

import numpy as np

from sparsedoc.documents.geometry import box_centres, transform_boxes, upright_matrix
from sparsedoc.documents.text_layer import Characters
from sparsedoc.pipeline.layout.roles import role_of
from sparsedoc.pipeline.state import PageState

_FEWEST_LETTERS = 40
# Hebrew, Arabic and their neighbours, and their presentation forms.
_RIGHT_TO_LEFT = ((0x590, 0x8FF), (0xFB1D, 0xFDFF), (0xFE70, 0xFEFC))
_LEFT_TO_RIGHT = ((0x41, 0x5A), (0x61, 0x7A), (0xC0, 0x58F), (0x900, 0x1FFF), (0x3040, 0xD7AF))
_EAST_ASIAN = ((0x3040, 0x9FFF),)
_MIRROR = np.diag([-1.0, 1, 1])
_RUNNING_TEXT = ("title", "section_header", "text", "list_item", "footnote")
_FLUSH = 0.008  # of the page's short side
_ONE_LINE = 0.05  # likewise


def reading_matrix(page: PageState) -> np.ndarray:
    """Returns the (3, 3) matrix after which the page's lines run to the right and follow one another down."""
    upright = upright_matrix(page.looks[0].rotation)
    characters = page.text and page.text.characters
    if characters and _among(characters.codes, _RIGHT_TO_LEFT + _LEFT_TO_RIGHT).sum() >= _FEWEST_LETTERS:
        is_leftward = (
            _among(characters.codes, _RIGHT_TO_LEFT).sum() > _among(characters.codes, _LEFT_TO_RIGHT).sum()
        )
        is_vertical = _characters_run_down(characters, upright)
    else:
        boxes = np.array([item.box for item in page.objects if role_of(item.label) in _RUNNING_TEXT])
        boxes = transform_boxes(boxes.reshape(-1, 4), upright) / min(page.box[2:])
        is_leftward = _are_flush_right(boxes)
        is_vertical = _lines_run_down(boxes)
    if is_vertical:
        return upright_matrix(90) @ upright
    return _MIRROR @ upright if is_leftward else upright


def _among(codes: np.ndarray, ranges: tuple[tuple[int, int], ...]) -> np.ndarray:
    return np.any([(codes >= first) & (codes <= last) for first, last in ranges], axis=0)


def _characters_run_down(characters: Characters, upright: np.ndarray) -> bool:
    """Whether most of the text is Chinese or Japanese in which each character stands below the last."""
    boxes = characters.boxes[_among(characters.codes, _EAST_ASIAN)]
    across, down = np.diff(box_centres(transform_boxes(boxes, upright)), axis=0).T
    return bool((down > np.abs(across)).sum() > len(characters.codes) / 2)


def _lines_run_down(boxes: np.ndarray) -> bool:
    """Whether some box holds one upright column of characters, and most boxes are taller than wide."""
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    is_one_column = (widths < _ONE_LINE) & (heights > 3 * widths)
    return bool(is_one_column.any() and (heights > widths).mean() > 0.6)


def _are_flush_right(boxes: np.ndarray) -> bool:
    """Whether short boxes, such as headings, keep to the right edge of the nearest wide box."""
    if not len(boxes):
        return False
    left, top, right, bottom = boxes.T
    is_wider = (right - left)[:, None] < 0.6 * (right - left)
    is_wider &= (left[:, None] < right) & (right[:, None] > left)
    gaps = np.where(is_wider, np.maximum(top - bottom[:, None], top[:, None] - bottom), np.inf)
    nearest = gaps.argmin(1)
    at_left, at_right = (
        (np.abs(edge - edge[nearest]) < _FLUSH)[is_wider.any(1)].sum() for edge in (left, right)
    )
    return bool(at_right > 3 * at_left + 1)
