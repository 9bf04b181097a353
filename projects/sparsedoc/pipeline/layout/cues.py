"""What an object's wording, type and place say of its class."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sparsedoc.documents.geometry import Box, transform_boxes, upright_matrix
from sparsedoc.pipeline.layout import wording
from sparsedoc.pipeline.layout.lines import Lines
from sparsedoc.pipeline.layout.roles import role_of

_MARGIN = 0.12  # of the page's side
_LARGER = 1.15
_SMALLER = 0.93
_LONGEST_HEADING = 120  # characters
# What a cue adds to a class's votes. A model that is sure has about 1, so only the surest cues overrule it.
_FOR = {
    "any text": ("text", 0.03),
    "bullet": ("list_item", 0.7),
    "item number": ("list_item", 0.25),
    "caption's number": ("caption", 1.5),
    "number at the top": ("page_header", 1.5),
    "number at the foot": ("page_footer", 1.5),
    "turned in the margin": ("page_header", 1.0),
    "stands out": ("section_header", 0.25),
    "small note": ("footnote", 0.4),
}
# The share of a class's votes that a cue leaves.
_AGAINST = {
    "no marker": ("list_item", 0.5),
    "not at the top": ("page_header", 0.1),
}


def with_cues(votes: np.ndarray, cues: Iterable[list[str]], classes: Sequence[str]) -> np.ndarray:
    """Returns (groups, classes) votes as each group's cues change them."""
    columns = {role_of(name): index for index, name in enumerate(classes)}
    changed = votes.copy()
    for own, names in zip(changed, cues, strict=True):
        for role, vote in (_FOR[name] for name in names if name in _FOR):
            if role in columns:
                own[columns[role]] += vote
        for role, share in (_AGAINST[name] for name in names if name in _AGAINST):
            if role in columns:
                own[columns[role]] *= share
    return changed


def find_cues(
    lines: Lines, groups: list[np.ndarray], boxes: np.ndarray, page: Box, rotation: int
) -> Iterator[list[str]]:
    """Yields the names of the cues that each group of lines shows, given the groups' boxes."""
    upright = upright_matrix(rotation)
    (sheet,) = transform_boxes(np.array([page]), upright)
    places = (transform_boxes(boxes, upright) - np.tile(sheet[:2], 2)) / np.tile(sheet[2:] - sheet[:2], 2)
    counts = np.fromiter(map(len, lines.texts), int).clip(min=1)
    body_size = np.median(np.repeat(lines.sizes, counts))
    is_body_bold = lines.boldness @ counts > counts.sum() / 2
    for members, (left, top, right, bottom) in zip(groups, places.tolist(), strict=True):
        text = " ".join(lines.texts[members])
        shares = counts[members] / counts[members].sum()
        size = lines.sizes[members] @ shares / body_size
        is_bold = lines.boldness[members] @ shares > 0.9 and not is_body_bold
        is_short = len(text) <= _LONGEST_HEADING
        is_first = bottom < _MARGIN and top < places[:, 3].min()
        is_last = top > 1 - _MARGIN and bottom > places[:, 1].max()
        shown = {
            "any text": True,
            "bullet": wording.starts_with_bullet(text) and not is_bold,
            "item number": wording.starts_with_item_number(text) and not is_bold,
            "no marker": not wording.is_marker(text.partition(" ")[0]) and text[:1].isalpha(),
            "caption's number": wording.starts_as_caption(text),
            "number at the top": is_first and wording.is_page_number(text),
            "number at the foot": is_last and wording.is_page_number(text),
            "turned in the margin": lines.rotations[members[0]] != rotation
            and (right < _MARGIN or left > 1 - _MARGIN),
            "not at the top": top > 0.2 and lines.rotations[members[0]] == rotation,
            "stands out": is_short and (is_bold or size > _LARGER) and not is_first and not is_last,
            "small note": size < _SMALLER and top > 0.6 and not is_short and wording.starts_as_note(text),
        }
        yield [name for name, is_shown in shown.items() if is_shown]
