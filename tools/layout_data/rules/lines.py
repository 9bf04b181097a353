"""A page's lines. Distances that are multiplied by a font's size are in ems."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dataset_registry.tagged.regions import Region, box_around, gap_down, share_inside, union
from sparsedoc.documents.geometry import Box
from tools.layout_data.rules.content import PageContent

BULLETS = "•◦▪■●○‣∙·➢✓❖\uf0b7\uf0a7\uf0d8\uf0fc\uf076"
NOTE_MARKS = "*\N{ASTERISK OPERATOR}†‡§¶"
_NUMBER = r"\[[\w+.-]+\]|\(?(\d{1,2}|[a-zA-Z]|[ivx]+)[.)]|(Item |Note )?\d{1,2}A?(\.\d{1,2})*(\.| ?:)?"
_MARKER = rf"[{BULLETS}{NOTE_MARKS}–—o-]|{_NUMBER}"
_CAPTION = re.compile(r"(?i:fig(ure|\.)|table|listing|code) ?[A-Z]?\.?\d+(\.\d+)?[a-z]?( ?[.:–—-]|$| [A-Z])")
_STYLES = {
    "italic": re.compile(r"ital|obli|It$|(cm|sf)(bx)?ti", re.IGNORECASE),
    "small_capitals": re.compile(r"cmcsc|sfcc", re.IGNORECASE),
    "maths": re.compile(r"cmmi|cmsy|cmex|msbm|math|tx(mi|sy|ex)|mtmi", re.IGNORECASE),
    # LaTeX's bitmap fonts have no name, and the typewriter is the one still in use.
    "code": re.compile(r"mono|courier|consol|(cm|sf|tx)tt|code|menlo|NimbusMon|^$", re.IGNORECASE),
}


@dataclass(eq=False)
class Line:
    """Neighbouring characters on one baseline. A table's row has a line for each cell."""

    members: np.ndarray  # indices of the page's characters
    box: Box
    text: str
    size: float
    baseline: float
    font: str
    shares: dict[str, float]  # of its characters that are "bold", and in each of `_STYLES`
    first_word_width: float
    is_upright: bool
    is_prose: bool  # whether it has the length and the words of a paragraph's line
    is_caption: bool
    starts_raised: bool
    has_marker: bool  # whether it starts as a list item or a note does


def bounds(lines: Iterable[Line]) -> Box:
    """Returns the box around one or more lines."""
    return union(line.box for line in lines)


def outside(lines: list[Line], regions: list[Region]) -> list[Line]:
    """Returns the lines that lie in none of the regions."""
    return [line for line in lines if all(share_inside(line.box, region.box) < 0.5 for region in regions)]


def row_mates(line: Line, lines: list[Line]) -> list[Line]:
    """Returns the other lines that are level with one."""
    level = (other for other in lines if abs(other.baseline - line.baseline) < 0.6 * line.size)
    return [other for other in level if other is not line]


def find_lines(page: PageContent) -> list[Line]:
    """Cuts the characters into runs in the order of drawing, and joins those that continue each other."""
    boxes = page.characters.boxes
    if not len(boxes):
        return []
    em = np.maximum(page.characters.sizes[1:], page.characters.sizes[:-1])
    gaps = np.maximum(boxes[1:, 0] - boxes[:-1, 2], boxes[:-1, 0] - boxes[1:, 2])
    is_code = np.isin(page.fonts, list(filter(_STYLES["code"].search, set(page.fonts.tolist()))))
    widest_space = np.where(is_code[1:] & is_code[:-1], 8 * em, em)
    is_cut = (gaps > widest_space) | (abs(np.diff(page.baselines)) > 0.6 * em)
    is_turned = page.characters.directions != 0
    is_cut = np.where(is_turned[1:], abs(np.diff(boxes[:, 0])) > em, is_cut) | np.diff(is_turned)
    runs = [make_line(page, run) for run in np.split(np.arange(len(boxes)), np.flatnonzero(is_cut) + 1)]
    lines: list[Line] = []
    for run in sorted(runs, key=lambda run: run.box[0]):
        place = next((place for place, line in enumerate(lines) if _continues(line, run)), None)
        if place is None:
            lines.append(run)
        else:
            lines[place] = make_line(page, np.r_[lines[place].members, run.members])
    # LaTeX draws the round corners of frames with a font.
    return sorted((line for line in lines if "CIRCLE" not in line.font), key=lambda line: line.baseline)


def _continues(line: Line, run: Line) -> bool:
    em = max(line.size, run.size)
    offset = abs(line.baseline - run.baseline) / em
    gap = (run.box[0] - line.box[2]) / em
    if offset > 0.85 or not (line.is_upright and run.is_upright):
        return False
    if offset > 0.5:  # Only a large operator or a fraction is so far off.
        return gap < 0.5 and min(len(line.text), len(run.text)) < 4 and gap_down(line.box, run.box) < -2
    is_equation_number = line.text[0] == "(" and line.members[-1] + 1 != run.members[0]
    if re.fullmatch(_MARKER, line.text) and re.search(r"[^\W\d]{2}", run.text) and not is_equation_number:
        return gap < (8 if line.text[0] == "[" else 4.5)
    return gap < 1


def make_line(page: PageContent, members: np.ndarray) -> Line:
    """Returns the line that these characters make."""
    characters = page.characters
    boxes = characters.boxes[members]
    size = float(np.sort(characters.sizes[members])[len(members) * 2 // 3])
    baseline = float(np.sort(page.baselines[members])[len(members) // 2])
    is_spaced = np.r_[False, characters.starts_word[members[1:]] | (boxes[1:, 0] - boxes[:-1, 2] > size / 2)]
    letters = zip(is_spaced.tolist(), characters.codes[members].tolist(), strict=True)
    text = "".join(" " * space + chr(code) for space, code in letters)
    fonts = Counter(page.fonts[members].tolist())
    shares = {"bold": float(np.mean(characters.weights[members] > 400))}
    for style, pattern in _STYLES.items():
        shares[style] = sum(fonts[font] for font in fonts if pattern.search(font)) / len(members)
    box = box_around(boxes)
    is_upright = characters.directions[members[0]] == 0
    if is_upright:  # A line's box reaches from ascender to descender, whichever letters it has.
        box = union([box, (box[0], baseline - 0.7 * size, box[2], baseline + 0.21 * size)])
    rise = baseline - page.baselines[members[0]]
    starts_raised = rise > 0.2 * size and characters.sizes[members[0]] < 0.9 * size
    return Line(
        members=members,
        box=box,
        text=text,
        size=size,
        baseline=baseline,
        font=fonts.most_common(1)[0][0],
        shares=shares,
        first_word_width=boxes[np.argmax(is_spaced) - 1, 2] - box[0],
        is_upright=is_upright,
        is_prose=len(re.findall(r"[^\W\d]{3,}", text)) >= 5 and box[2] - box[0] > 17 * size,
        is_caption=bool(_CAPTION.match(text)),
        starts_raised=starts_raised,
        has_marker=starts_raised or bool(re.match(rf"[{BULLETS}]|—\w|({_MARKER}) \S|\(\d+\)\w", text)),
    )
