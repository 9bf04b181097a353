"""Labelling a document: running heads and feet first, then objects, then the text that is left."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from dataset_registry.tagged.regions import Region, gap_across, gap_down, share_inside
from tools.layout_data.rules import objects
from tools.layout_data.rules.content import PageContent
from tools.layout_data.rules.lines import Line, find_lines, outside, row_mates
from tools.layout_data.rules.paragraphs import Body, find_paragraphs
from tools.layout_data.rules.text_classes import TextClassifier

_PAGE_NUMBER = re.compile(r"(Page |Seite )?\d{1,3}( ?(of|von|/) ?\d+)?", re.IGNORECASE)


def label_document(pages: list[PageContent]) -> list[list[Region]]:
    """Returns each page's regions. A scan or a typewritten document has none, for its fonts tell nothing."""
    lines = [find_lines(page) for page in pages]
    all_lines = [line for own in lines for line in own]
    if sum(line.shares["code"] > 0.9 for line in all_lines) >= 0.8 * len(all_lines):
        return [[] for _ in pages]
    body = Body.from_lines(all_lines)
    repeated = _repeated_lines(lines)
    return [_label_page(page, lines[index], body, repeated, index == 0) for index, page in enumerate(pages)]


def _label_page(
    page: PageContent, lines: list[Line], body: Body, repeated: set[Line], is_first: bool
) -> list[Region]:
    upright = [line for line in lines if line.is_upright]
    regions = [
        *_running_lines("page_header", page, upright, body, repeated, is_first),
        *_running_lines("page_footer", page, upright[::-1], body, repeated, is_first),
        *objects.find_algorithms(page, lines),
    ]
    tables = objects.find_tables(page, outside(lines, regions))
    paragraphs = find_paragraphs(page, outside(lines, regions + tables), body)
    sure_tables = [table for table in tables if not table.is_crowd]
    regions += objects.find_captioned_figures(page, paragraphs, regions + sure_tables, body)
    regions += [
        table for table in tables if all(share_inside(table.box, other.box) < 0.8 for other in regions)
    ]
    regions += objects.find_other_figures(page, regions)
    regions += objects.find_formulas(page, outside(lines, regions))
    paragraphs = find_paragraphs(page, outside(lines, regions), body)
    regions += map(TextClassifier(page, paragraphs, tables, body, is_first).region, paragraphs)
    return _spread_doubt(regions)


def _repeated_lines(pages: list[list[Line]]) -> set[Line]:
    """Returns the lines that a quarter of the pages have at the same height, but for their digits."""
    keys = {}
    for lines in pages:
        for line in lines:
            letters = re.sub(r"[\d\s]", "", line.text)
            # A filing printed from HTML has its foot wherever the page's content ends.
            floats = line is lines[-1] and line.text[-1].isdigit() and len(letters) > 8
            keys[line] = (letters, None if floats else round(line.baseline / 8))
    counts = Counter(key for lines in pages for key in {keys[line] for line in lines})
    return {line for line, key in keys.items() if counts[key] >= max(2, len(pages) / 4)}


def _running_lines(
    label: str, page: PageContent, inwards: list[Line], body: Body, repeated: set[Line], is_first: bool
) -> Iterator[Region]:
    """Takes lines from one edge of the page for as long as they are repeated, page numbers or marginal."""
    is_head = label == "page_header"
    found: list[Line] = []
    for line in inwards:
        depth = (line.box[3] if is_head else page.height - line.box[1]) / page.height
        gaps = [gap_down(line.box, other.box) / max(line.size, 1) for other in inwards[len(found) :]]
        clearance = min((gap for gap in gaps if gap >= 0), default=9)
        is_last = not is_head and not found
        is_in_first_row = bool(found) and gap_down(line.box, found[0].box) < 0
        is_light = line.shares["bold"] < 0.5 and line.size <= body.size
        is_small_pair = line.size < 0.95 * body.size and len(row_mates(line, inwards)) == 1
        signs = (
            line in repeated
            and (depth < objects.MARGIN or (is_last and line.text[-1].isdigit() and clearance > 0.6)),
            _PAGE_NUMBER.fullmatch(line.text) and clearance > 0.6 and (depth < 0.12 or not is_head),
            is_last and line.text[0] == "©",
            is_light and depth < 0.075 and clearance > 0.6 and (is_first or is_in_first_row),
            is_light and depth < 0.115 and clearance > 1.5 and is_head and is_small_pair,
        )
        if line.is_caption or not any(signs):
            break
        found.append(line)
    # A bold line that is centred or below the first row may as well be a heading.
    bold = [line.box for line in found if is_head and line.shares["bold"] > 0.9]
    headings = [box for box in bold if box[1] > found[0].box[3] - 1 or abs(box[0] + box[2] - page.width) < 20]
    for box in objects.merged([line.box for line in found], 22, 6):
        has_heading = any(share_inside(heading, box) > 0.5 for heading in headings)
        yield Region(label, box, is_crowd=has_heading or box[3] - box[1] > 3.5 * body.size)


def _spread_doubt(regions: list[Region]) -> list[Region]:
    """Makes crowds of regions that overlap, and of those that a doubtful scrap beside them may belong to."""
    reaches = {"text": 2.5, "list_item": 2.5, "footnote": 2.5, "table": 7, "figure": 7}
    doubted = {region for region in regions if region.is_crowd}
    for pair in combinations(regions, 2):
        sure, other = sorted(pair, key=lambda region: region.is_crowd)
        is_scrap = other.is_crowd and other.label in ("text", sure.label)
        reach = reaches.get(sure.label, -4) if is_scrap else -4
        if max(gap_across(sure.box, other.box), gap_down(sure.box, other.box)) < reach:
            doubted.update(pair)
    crowds = objects.merged(sorted(region.box for region in doubted), 8, 8)
    kept = [region for region in regions if region not in doubted]
    return kept + [Region("text", box, is_crowd=True) for box in crowds]
