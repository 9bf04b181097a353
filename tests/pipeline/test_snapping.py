from dataclasses import replace

import numpy as np
import pytest

from sparsedoc.documents.document import at_dpi
from sparsedoc.documents.geometry import box_centres, points_within
from sparsedoc.documents.opening import open_document
from sparsedoc.pipeline.stages.orient import orient
from sparsedoc.pipeline.stages.snap import Snap
from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.result import PageObject
from tests.pipeline.pages import BOOKTABS, bold_box, holds_exactly_the_bold_text, page_of, table

CAPTION = "Table 3: Amounts that were booked in each quarter of the year, in thousands of pounds\n\n"
NOTE = "Note: the figures for the last quarter are estimates, and have not been audited yet.\n\n"
ERRORS = [(0, 0, 0, 0), (14, 5, -16, -6), (-8, -24, 9, 25), (6, 22, -5, -21)]  # in points


def snapped(pdf, item, as_scan, classes=("table", "formula")):
    picture, text = open_document(pdf).read_with_text(1, at_dpi(120))
    page = orient(PageState.from_picture(picture, None if as_scan else text))
    (result,) = Snap(classes)(replace(page, objects=(item,))).objects
    return result


@pytest.mark.parametrize("as_scan", [False, True])
@pytest.mark.parametrize("stroke", ["0.5pt", BOOKTABS, "none"], ids=["grid", "three rules", "no rules"])
def test_a_table_gets_its_whole_rows_and_rules_without_caption_or_note(stroke, as_scan):
    pdf = page_of(f"#lorem(90)\n\n{CAPTION}{table(stroke=stroke)}{NOTE}#lorem(90)")
    rules = open_document(pdf).text_layer(1).rules
    for error in ERRORS:
        box = snapped(pdf, PageObject("Table", 0.9, tuple(bold_box(pdf) + error)), as_scan).box
        assert holds_exactly_the_bold_text(pdf, [box]), error
        loose = np.add(box, (-1.5, -1.5, 1.5, 1.5))
        assert points_within(rules.reshape(-1, 2), loose).all(), error


def test_a_table_takes_nothing_from_the_next_column():
    pdf = page_of(f"#lorem(50)\n\n{table(columns=3)}#lorem(420)", '"a4", columns: 2')
    for as_scan in (False, True):
        item = PageObject("table", 0.9, tuple(bold_box(pdf) + np.array((0, 0, 48, 0))))
        assert holds_exactly_the_bold_text(pdf, [snapped(pdf, item, as_scan).box])


@pytest.mark.parametrize("as_scan", [False, True])
def test_another_snapping_class_cuts_no_word_and_an_unknown_one_is_not_moved(as_scan):
    pdf = page_of("#lorem(60)\n\n#align(center)[*total = price × quantity*]\n\n#lorem(200)")
    cutting = tuple(bold_box(pdf) + np.array((5, 1.5, -6, 15)))
    assert not holds_exactly_the_bold_text(pdf, [cutting])
    box = snapped(pdf, PageObject("formula", 0.9, cutting), as_scan).box
    assert holds_exactly_the_bold_text(pdf, [box])
    characters = open_document(pdf).text_layer(1).characters.boxes
    assert box[3] <= characters[box_centres(characters)[:, 1] > box[3], 1].min() + 2
    stamp = PageObject("stamp", 0.9, cutting)
    assert snapped(pdf, stamp, as_scan) == stamp


def test_a_table_that_grows_over_a_part_of_itself_comes_once():
    pdf = page_of(f"#lorem(90)\n\n{table(stroke='0.5pt')}#lorem(90)")
    left, top, right, bottom = bold_box(pdf)
    head = PageObject("table", 0.9, (left, top, right, top + 20))
    body = PageObject("table", 0.8, (left, top + 16, right, bottom))
    page = orient(PageState.from_picture(*open_document(pdf).read_with_text(1, at_dpi(120))))
    (found,) = Snap(["table"])(replace(page, objects=(head, body))).objects
    assert holds_exactly_the_bold_text(pdf, [found.box])
