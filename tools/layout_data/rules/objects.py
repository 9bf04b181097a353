"""Tables, figures and formulas. Each is a crowd unless the page's geometry and the detector agree on it."""

import re
from collections.abc import Iterator

import numpy as np

from dataset_registry.tagged.regions import (
    Region,
    box_around,
    clusters,
    gap_across,
    gap_down,
    share_inside,
    union,
)
from sparsedoc.documents.geometry import Box
from tools.layout_data.rules.content import PageContent
from tools.layout_data.rules.lines import Line, bounds, row_mates
from tools.layout_data.rules.paragraphs import Body, Paragraph

_EQUATION_NUMBER = re.compile(r"\([A-Z]?\.?\d+(\.\d+)?[a-z]?\)$")
MARGIN = 0.14  # The share of a page's height in which running heads, feet and logos lie.


def padded(box: Box, across: float, down: float) -> Box:
    """Returns a box that is larger by so much on each side."""
    return box[0] - across, box[1] - down, box[2] + across, box[3] + down


def merged(boxes: list[Box], across: float, down: float) -> list[Box]:
    """Joins boxes until no two are within these distances of each other."""
    corners = np.reshape(boxes, (-1, 4))
    return [box_around(corners[group]) for group in clusters(corners / (across, down, across, down), 1)]


def find_tables(page: PageContent, lines: list[Line]) -> list[Region]:
    """Fits each detected table to its rows and rules."""
    tables: list[Region] = []
    for guess, score in page.detected("table", 0.35).items():
        cells = [line for line in lines if share_inside(line.box, guess) > 0.4]
        cells = [line for line in cells if row_mates(line, cells)]
        if len(cells) < 4 or any(share_inside(guess, table.box) > 0.5 for table in tables):
            continue
        near = [line for line in lines if gap_across(line.box, guess) < 0]
        box = _grow_table(bounds(cells), guess, near, page.horizontal_rules())
        signs = [
            line for line in lines if not re.search("[a-z]", line.text)
        ]  # "%" may hang beyond the rules.
        inside = [
            line for line in lines if share_inside(line.box, padded(box, 20 * (line in signs), 0)) > 0.3
        ]
        box = union([page.fit_to_ink(padded(box, 1, 1)), bounds(inside)])
        agrees = min(share_inside(box, guess), share_inside(guess, box)) > 0.7
        if score > 0.6 and agrees and _is_one_whole_table(box, inside, near):
            tables.append(Region("table", box))
        else:
            tables.append(Region("table", union([box, guess]), is_crowd=True))
    return tables


def _grow_table(box: Box, guess: Box, lines: list[Line], rules: list[Box]) -> Box:
    """Adds the neighbouring rules, rows and column headings to the box around a table's surest rows."""
    width = box[2] - box[0]
    reaches: dict[Box, float] = {}
    for rule in rules:
        if -min(gap_across(rule, box), gap_across(rule, guess)) > 0.6 * (rule[2] - rule[0]):
            reaches[rule] = 22 if share_inside(padded(rule, 0, 1), padded(guess, 9, 5)) > 0.7 else 6
    walls = []
    for line in lines:
        left, top, right, _ = line.box
        is_centred = abs(left + right - box[0] - box[2]) < 0.08 * width
        is_over_columns = top < box[1] and left > box[0] + width / 4 and not is_centred
        if line.is_caption or right - left > 0.85 * width:
            walls.append(line.box)
        elif is_over_columns or row_mates(line, lines):
            reaches[line.box] = 1.2 * line.size
        elif line.is_prose and share_inside(line.box, guess) < 0.5:
            walls.append(line.box)
    ceiling = max((wall[3] for wall in walls if wall[3] < box[1] + 2), default=0)
    floor = min((wall[1] for wall in walls if wall[1] > box[3] - 2), default=np.inf)
    for part in sorted(reaches, key=lambda part: gap_down(part, box)):
        if gap_down(part, box) < reaches[part] and ceiling < part[1] and part[3] < floor:
            box = union([box, part])
    return box


def _is_one_whole_table(box: Box, inside: list[Line], near: list[Line]) -> bool:
    """Whether a box has no prose, addresses or code, no headings that come again, and no row below it."""
    width = box[2] - box[0]
    if any(
        line.is_caption or line.box[2] - line.box[0] > 0.85 * width or "@" in line.text for line in inside
    ):
        return False
    statements = [line for line in inside if line.shares["code"] > 0.9 or re.search(r"\w ?= ?\S", line.text)]
    if len(statements) > len(inside) / 4:
        return False
    bold = [line for line in inside if line.shares["bold"] and line.box[0] > box[0] + width / 5]
    headings = {line.text for line in bold if line.box[1] < box[1] + 25 and re.search("[a-z]{4}", line.text)}
    if any(line.text in headings for line in bold if line.box[1] > box[1] + 50):
        return False
    below = [line for line in near if line.box[3] > box[3] and gap_down(line.box, box) < line.size]
    return all(line.is_prose or line.is_caption or line.box[0] < box[0] + width / 10 for line in below)


def find_captioned_figures(
    page: PageContent, paragraphs: list[Paragraph], regions: list[Region], body: Body
) -> Iterator[Region]:
    """Yields all that lies between each figure's caption and the prose, caption or table above it."""
    walls = [region.box for region in regions]
    walls += [bounds(lines) for lines in paragraphs if _bounds_figures(page, lines, body)]
    head = max((region.box[3] for region in regions if region.label == "page_header"), default=0)
    for rule in page.horizontal_rules():
        if head < rule[1] < head + 9 and rule[2] - rule[0] > page.width / 2:
            head = rule[3]
    captions = [bounds(lines) for lines in paragraphs if lines[0].is_caption and lines[0].text[0] in "Ff"]
    middle = page.width / 2
    has_columns = any(lines[0].is_prose and lines[0].box[0] > middle for lines in paragraphs)
    if has_columns and not any(box[0] + 30 < middle < box[2] - 30 for box in page.detected("figure", 0.6)):
        walls.append((middle, 0, middle, page.height))
    for caption in captions:
        top = max(
            [head, *(wall[3] for wall in walls if wall[3] < caption[1] and gap_across(wall, caption) < 0)]
        )
        beside = [wall for wall in walls if wall[3] > top + 2 and wall[1] < caption[3]]
        left = max((wall[2] + 3 for wall in beside if wall[2] < caption[0]), default=0)
        right = min((wall[0] - 3 for wall in beside if wall[0] > caption[2]), default=page.width)
        if caption[1] - top > 23:
            box = page.fit_to_ink((left, top + 2, right, caption[1] - 1))
            panels = [panel for panel in page.detected("figure", 0.2) if share_inside(panel, box) > 0.6]
            yield Region("figure", box, is_crowd=not panels or share_inside(box, union(panels)) < 0.7)


def _bounds_figures(page: PageContent, lines: Paragraph, body: Body) -> bool:
    """Whether a paragraph is a caption, prose or a heading, rather than a figure's own lettering."""
    first = lines[0]
    is_drawn = any(share_inside(bounds(lines), box) > 0.5 for box in page.detected("figure", 0.4))
    is_heading = first.shares["bold"] > 0.9 and bool(re.match(r"(\d+|[A-Z]|Appendix \w)[. ]", first.text))
    is_text = is_heading or first.is_prose or lines[-1].text.endswith((".", ":"))
    return first.is_caption or (is_text and first.size > 0.93 * body.size and not is_drawn)


def find_other_figures(page: PageContent, regions: list[Region]) -> list[Region]:
    """Returns the artwork that lies in no region. Logos are figures too."""
    pieces = [box for box in page.artwork() if all(share_inside(box, region.box) < 0.6 for region in regions)]
    figures: list[Region] = []
    for guess, score in page.detected("figure", 0.4).items():
        is_free = all(share_inside(guess, region.box) < 0.2 for region in regions + figures)
        if is_free and any(share_inside(piece, guess) > 0.6 for piece in pieces):
            is_sure = score > 0.75 or guess[3] < MARGIN * page.height
            figures.append(Region("figure", page.fit_to_ink(padded(guess, 3, 3)), is_crowd=not is_sure))
    pieces = [box for box in pieces if all(share_inside(box, figure.box) < 0.8 for figure in figures)]
    for box in merged(pieces, 8, 8):
        is_logo = box[1] + 15 < box[3] < MARGIN * page.height and box[2] - box[0] < page.width / 3
        figures.append(Region("figure", box, is_crowd=not is_logo))
    return figures


def find_algorithms(page: PageContent, lines: list[Line]) -> Iterator[Region]:
    """Yields pseudo-code between three rules as a crowd, because the conventions give it no one class."""
    for left, top, _, _ in (line.box for line in lines if re.match(r"Algorithm \d", line.text)):
        rules = [rule for rule in page.horizontal_rules() if rule[1] > top - 8 and -2 < left - rule[0] < 20]
        if len(rules) >= 3 and rules[0][1] < top:
            yield Region("text", union(rules[:3]), is_crowd=True)


def find_formulas(page: PageContent, lines: list[Line]) -> Iterator[Region]:
    """Yields mathematics that is set off from the prose, with its number."""
    guesses = list(page.detected("formula", 0.3))
    prose = [line for line in lines if line.is_prose and line.shares["maths"] < 0.2]
    numbers = [line for line in lines if _EQUATION_NUMBER.match(line.text)]
    second_column = min((line.box[0] for line in prose if line.box[0] > page.width / 2), default=np.inf)
    pieces = [line.box for line in lines if line not in numbers and _is_displayed(line, prose, guesses)]
    for box in merged(pieces, 37, 7):
        inside = {line for line in lines if share_inside(line.box, box) > 0.5}
        if not any(line.shares["maths"] for line in inside):
            continue
        end = second_column if box[2] < second_column else np.inf
        inside |= {line for line in numbers if gap_down(line.box, box) < 0 and box[0] < line.box[0] < end}
        box = bounds(inside)
        count = sum(bool(_EQUATION_NUMBER.search(line.text)) for line in inside)
        heights = (-gap_down(guess, box) for guess in guesses if share_inside(guess, box) > 0.6)
        is_detected = max(heights, default=0) > 0.7 * (box[3] - box[1])
        yield Region("formula", box, is_crowd=count > 1 or not (count or is_detected))


def _is_displayed(line: Line, prose: list[Line], guesses: list[Box]) -> bool:
    """Asks for two of three signs: fonts for mathematics, an indent, and the detector's word."""
    column = [other for other in prose if gap_across(other.box, line.box) < 0]
    column = sorted(column, key=lambda other: abs(other.baseline - line.baseline))[:4]
    is_inline = any(gap_down(line.box, other.box) < -0.3 * line.size for other in column if other is not line)
    if is_inline or (line.is_prose and not line.shares["maths"]):
        return False
    is_maths = line.shares["maths"] > 0.15 and not line.is_prose and not re.match(r"[•–—]|\d\. ", line.text)
    is_indented = line.box[0] > min((other.box[0] for other in column), default=0) + 2.5 * line.size
    return is_maths + is_indented + any(share_inside(line.box, guess) > 0.6 for guess in guesses) >= 2
