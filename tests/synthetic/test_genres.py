"""Each kind of page is what its name says. The evidence is the PDF's own text, not the generator's boxes."""

import math
import re
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pytest

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.layouts import document
from sparsedoc.synthetic.typesetting import CLASSES, pages_of, typeset

LONG_SIDE = 800


class Page(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray
    tables: np.ndarray
    text: str
    characters: np.ndarray  # The xyxy box of each character of `text`, in pixels.
    is_turned: np.ndarray  # Whether each character lies on its side.

    @property
    def size(self):
        return np.array(self.pixels.shape[1::-1])

    @property
    def centres(self):
        return (self.characters[:, :2] + self.characters[:, 2:]) / 2

    def inside(self, box):
        return ((self.centres >= box[:2]) & (self.centres <= box[2:])).all(1)

    def box_of(self, match):
        boxes = self.characters[match.start() : match.end()]
        return np.r_[boxes[:, :2].min(0), boxes[:, 2:].max(0)]


def first_pages(genre, count):
    for seed in range(count):
        content = typeset(document(Chance(seed), genre))
        page, *_ = pages_of(content, LONG_SIDE)
        with pdfium.PdfDocument(content) as pdf:
            width, height = pdf[0].get_size()
            layer = pdf[0].get_textpage()
            letters = [chr(pdfium.raw.FPDFText_GetUnicode(layer, i)) for i in range(layer.count_chars())]
            shown = [index for index, letter in enumerate(letters) if not letter.isspace()]
            left, bottom, right, top = np.array([layer.get_charbox(index) for index in shown]).T
            angles = np.array([pdfium.raw.FPDFText_GetCharAngle(layer, index) for index in shown])
        yield Page(
            pixels=page.pixels,
            boxes=page.boxes,
            tables=page.boxes[np.array(page.labels) == CLASSES.index("table")],
            text="".join(letters[index] for index in shown),
            characters=np.c_[left, height - top, right, height - bottom] * LONG_SIDE / max(width, height),
            is_turned=np.isclose(angles % math.pi, math.pi / 2, atol=0.01),
        )


def test_an_invoices_totals_hang_under_its_last_columns_inside_its_one_table():
    checked = 0
    for page in first_pages("invoice", 16):
        (table,) = page.tables
        total = re.search(r"(Total):?[$€£¥]?([\d,.]+\d)€?", page.text)
        if total is None:  # It is not in English.
            continue
        checked += 1
        description = page.box_of(re.search("Description", page.text))
        amount = page.box_of(re.search("Amount", page.text))
        total_row = page.box_of(total)
        for box in (description, amount, total_row):
            assert (box[:2] >= table[:2] - 1).all() and (box[2:] <= table[2:] + 1).all()
        assert total_row[0] > description[2]
        assert total_row[2] == pytest.approx(amount[2], abs=3)
        # The total is the table's last line, and the parties' details are left outside.
        assert page.centres[page.inside(table), 1].max() < total_row[3] + 1
        assert page.box_of(re.search("Date", page.text))[3] < table[1]
    assert checked >= 4


def test_a_gazette_has_three_or_more_justified_columns_and_no_object():
    for page in first_pages("gazette", 4):
        assert not len(page.boxes)
        in_middle = (abs(page.centres[:, 1] / page.size[1] - 0.5) < 0.25) & ~page.is_turned
        characters = page.characters[in_middle]
        has_text = np.zeros(page.size[0] + 1, bool)
        for left, _, right, _ in characters.round().astype(int):
            has_text[left : right + 1] = True
        column_ends = np.flatnonzero(has_text[:-1] & ~has_text[1:])
        lines_that_reach = [(abs(characters[:, 2] - end) < 4).sum() for end in column_ends]
        assert sum(count >= 10 for count in lines_that_reach) >= 3


def test_vertical_text_runs_down_the_page_in_upright_characters_and_is_in_no_box():
    for page in first_pages("vertical_text", 4):
        is_prose = np.ones(len(page.text), bool)
        for box in page.boxes:
            is_prose &= ~page.inside(box)
        step_x, step_y = np.diff(page.centres[is_prose], axis=0).T
        assert is_prose.sum() > 200
        assert np.mean(step_y > abs(step_x)) > 0.7
        assert not page.is_turned[is_prose].any()


def test_turned_text_stands_in_a_side_margin_and_is_in_no_box():
    for page in first_pages("margin_text", 4):
        is_in_margin = abs(page.centres[:, 0] / page.size[0] - 0.5) > 0.42
        assert is_in_margin.sum() >= 3
        assert page.is_turned[is_in_margin].mean() > 0.9
        assert not any(page.inside(box)[is_in_margin].any() for box in page.boxes)


def test_a_banner_is_a_filled_band_with_text_that_is_in_no_box():
    for page in first_pages("banner", 6):
        height = page.size[1]
        paper = page.pixels[height // 2, 0].astype(int)
        is_filled = abs(page.pixels[: height // 5] - paper).max(2) > 40
        band_rows = np.flatnonzero(is_filled.mean(1) > 0.6)
        assert len(band_rows) >= 20
        top = band_rows[0]
        assert page.inside(np.array([0, top, page.size[0], top + 0.22 * height])).any()
        assert (page.boxes[:, 1] > top + 30).all()


def test_a_sideways_table_has_turned_text_on_an_upright_page():
    has_upright_text = []
    for page in first_pages("sideways_table", 5):
        (table,) = page.tables
        assert page.size[1] > page.size[0]
        assert page.is_turned[page.inside(table)].all()
        assert page.inside(table)[page.is_turned].mean() > 0.5  # The others are its caption and notes.
        has_upright_text.append(not page.is_turned.all())
    assert any(has_upright_text)


def test_a_full_page_table_fills_its_page():
    for page in first_pages("full_page_table", 4):
        (table,) = page.tables
        assert ((table[2:] - table[:2]) / page.size > 0.65).all()
        assert page.inside(table).mean() > 0.85


def test_a_wide_table_spans_a_landscape_page():
    for page in first_pages("wide_table", 4):
        (table,) = page.tables
        assert page.size[0] > page.size[1]
        assert np.ptp(page.centres[page.inside(table), 0]) > 0.6 * page.size[0]


def test_edge_tables_reach_each_edge_of_pages_that_also_have_other_text():
    gaps = []
    for page in first_pages("edge_table", 9):
        (table,) = page.tables
        assert 0 < page.inside(table).mean() < 1
        gaps.append(np.r_[table[:2], page.size - table[2:]])
    assert (np.min(gaps, axis=0) <= 2).all()


def test_a_table_image_has_all_its_text_in_one_table_and_comes_in_all_shapes():
    aspects = []
    for page in first_pages("table_image", 9):
        (table,) = page.tables
        assert (page.characters[:, :2] >= table[:2] - 2).all()
        assert (page.characters[:, 2:] <= table[2:] + 2).all()
        assert np.prod((table[2:] - table[:2]) / page.size) > 0.7
        aspects.append(page.size[0] / page.size[1])
    assert min(aspects) < 0.6 and max(aspects) > 2
