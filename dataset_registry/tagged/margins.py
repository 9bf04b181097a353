"""Running heads and feet, which are usually untagged, and otherwise known by their repetition."""

import re
from collections import Counter
from collections.abc import Sequence

from dataset_registry.tagged.figures import CAPTION
from dataset_registry.tagged.lines import Line
from dataset_registry.tagged.regions import Region, gap_across, gap_down, union
from sparsedoc.documents.tagged_page import UNTAGGED, TaggedPage

_MARGIN = 0.12  # of the page's height
_FEWEST_REPEATS = 3
_PAGE_NUMBER = re.compile(
    r"(?:page )?[-\u2013 ]*(?:(?:[a-z]-)?\d{1,4}|[ivx]{1,5})[-\u2013 ]*(?: of \d+)?", re.IGNORECASE
)
Key = tuple[str, int]


def repeated_lines(pages: Sequence[tuple[TaggedPage, list[Line]]]) -> set[Key]:
    """Returns what stands in the top or bottom margin of several of a document's pages."""
    fewest = 2 if len(pages) <= _FEWEST_REPEATS else _FEWEST_REPEATS
    counts = Counter(
        key for page, lines in pages for key in {_key(line) for line in lines if _side(page, line)}
    )
    return {key for key, count in counts.items() if count >= fewest}


def find_margins(
    page: TaggedPage, lines: list[Line], repeated: set[Key], body_size: float
) -> tuple[list[Region], list[Line]]:
    """Returns the pieces of the header and the footer, and the lines that are in neither."""
    candidates = [line for line in lines if _is_running(page, line, repeated, body_size)]
    candidate_ids = set(map(id, candidates))
    body = [line for line in lines if id(line) not in candidate_ids and not line.direction]
    top = min((line.box[3] for line in body), default=page.height)
    bottom = max((line.box[1] for line in body), default=0)
    pieces: list[list[Line]] = []
    for line in sorted(candidates, key=lambda line: (line.baseline, line.box[0])):
        is_amid_body = not line.direction and top < line.box[1] and line.box[3] < bottom
        if is_amid_body or any(_touches(line, other) for other in body):
            continue
        touching = [piece for piece in pieces if any(_belong_together(line, other) for other in piece)]
        pieces = [piece for piece in pieces if piece not in touching]
        pieces.append([line, *(other for piece in touching for other in piece)])
    regions = []
    for piece in pieces:
        # Large running titles are as often taken for headings, and long notes for text.
        is_doubtful = len(piece) > 4 or any(line.size > 1.35 * body_size for line in piece)
        is_doubtful |= any(
            line.starts_raised or (len(line.text) > 70 and _key(line) not in repeated) for line in piece
        )
        box = union(line.box for line in piece)
        regions.append(Region(_side(page, piece[0]), box, is_crowd=is_doubtful, text=piece[0].text))
    taken = {id(line) for piece in pieces for line in piece}
    return regions, [line for line in lines if id(line) not in taken]


def _key(line: Line) -> Key:
    return re.sub(r"[\d\s]+", "", line.text), round(line.baseline / 4)


def _side(page: TaggedPage, line: Line) -> str:
    """Returns the class of the margin that a line is in, or ""."""
    if line.direction in (90, 270):
        is_outside = line.box[2] < 0.1 * page.width or line.box[0] > 0.9 * page.width
        return "page_header" if is_outside else ""
    if line.box[1] < _MARGIN * page.height:
        return "page_header"
    return "page_footer" if line.box[3] > (1 - _MARGIN) * page.height else ""


def _is_running(page: TaggedPage, line: Line, repeated: set[Key], body_size: float) -> bool:
    if not _side(page, line) or CAPTION.match(line.text):
        return False
    if line.paragraph == UNTAGGED or _PAGE_NUMBER.fullmatch(line.text):
        return True
    is_far_out = line.box[3] < 0.085 * page.height or line.box[1] > 0.915 * page.height
    return _key(line) in repeated and is_far_out and line.size < 1.15 * body_size and not line.starts_raised


def _touches(line: Line, other: Line) -> bool:
    return max(gap_across(line.box, other.box), gap_down(line.box, other.box)) < 0.5 * line.size


def _belong_together(one: Line, other: Line) -> bool:
    size = max(one.size, other.size)
    if one.is_level_with(other):
        return gap_across(one.box, other.box) < 2.5 * size
    return gap_across(one.box, other.box) < 0 and gap_down(one.box, other.box) < 0.6 * size
