import numpy as np
import pytest

from tests.pipeline.layout_pages import line, paragraph, paragraph_box, pdf_of, predict
from tests.pipeline.pages import pixels_of

UPPER = paragraph_box(50, 100)
LOWER = paragraph_box(50, 150)
BOTH = (*UPPER[:2], *LOWER[2:])
TWO_PARAGRAPHS = pdf_of(paragraph(50, 100), paragraph(50, 150))


def assert_objects(page, *expected):
    assert [item.label for item in page.objects] == [label for label, _ in expected]
    for item, (_, box) in zip(page.objects, expected, strict=True):
        assert item.box[1::2] == pytest.approx(box[1::2], abs=0.6)
        assert item.box[::2] == pytest.approx(box[::2], abs=1.5)


def off(box):
    return np.add(box, (4, -3, -9, -2))


def test_boxes_go_from_the_fonts_ascent_to_its_descent():
    pdf = pdf_of(line("a nor a", 50, 100, 40, "H"), b"BT /H 40 Tf 1 0 0.3 1 50 300 Tm (a nor a) Tj ET")
    page = predict(pdf, [("title", 0.9, (48, 75, 180, 103)), ("text", 0.9, (48, 175, 180, 203))])
    for item, baseline in zip(page.objects, (100, 200), strict=True):  # The second is sheared into italics.
        assert item.box[1::2] == pytest.approx((baseline - 40 * 0.718, baseline + 40 * 0.207), abs=0.01)


@pytest.mark.parametrize(
    ("rotation", "box"),
    [(0, UPPER), (90, (500 - UPPER[3], UPPER[0], 500 - UPPER[1], UPPER[2]))],
)
def test_a_box_is_fitted_on_a_turned_page_too(rotation, box):
    page = predict(
        pdf_of(paragraph(50, 100), paragraph(50, 150), rotation=rotation), [("text", 0.9, off(UPPER))]
    )
    assert page.objects[0].box == pytest.approx(box, abs=1.5)
    assert [item.rotation for item in page.objects] == [rotation] * 2


def test_a_line_that_two_boxes_hold_goes_to_the_surer():
    found = [("text", 0.9, off(UPPER)), ("footnote", 0.6, (50, 116, 200, 176))]
    assert_objects(predict(TWO_PARAGRAPHS, found), ("text", UPPER), ("footnote", LOWER))


def test_weak_boxes_that_agree_outvote_a_stronger_one():
    weak = [(label, 0.3, off(box)) for box in (UPPER, LOWER) for label in ("footnote", "footnote", "text")]
    page = predict(TWO_PARAGRAPHS, [("text", 0.55, BOTH), *weak])
    assert_objects(page, ("footnote", UPPER), ("footnote", LOWER))


def test_no_text_is_lost_unless_a_higher_threshold_is_asked_for():
    assert_objects(predict(TWO_PARAGRAPHS, []), ("text", UPPER), ("text", LOWER))
    assert_objects(predict(TWO_PARAGRAPHS, [("text", 0.9, UPPER)], threshold=0.8), ("text", UPPER))


def test_a_missed_marker_and_a_missed_last_line_join_their_item():
    pdf = pdf_of(line("a.", 20, 100), paragraph(50, 100))
    page = predict(pdf, [("list_item", 0.9, paragraph_box(50, 100, 2))])
    assert_objects(page, ("list_item", (20, *UPPER[1:])))


def test_a_box_around_two_bullets_is_two_items():
    bullets = [line("\xb7", 38, baseline) for baseline in (100, 150)]
    pdf = pdf_of(bullets[0], paragraph(50, 100), bullets[1], paragraph(50, 150))
    page = predict(pdf, [("list_item", 0.9, (38, *BOTH[1:]))])
    assert [(item.label, round(item.box[3])) for item in page.objects] == [
        ("list_item", 126),
        ("list_item", 176),
    ]


@pytest.mark.parametrize(
    ("text", "baseline", "font", "score", "label"),
    [
        ("Table 3: Sales", 300, "C", 0.9, "caption"),
        ("Table 3 shows sales", 300, "C", 0.1, "text"),
        ("17", 480, "C", 0.9, "page_footer"),
        ("17", 20, "C", 0.9, "page_header"),
        ("17", 300, "C", 0.1, "text"),
        ("Results", 300, "B", 0.1, "section_header"),
        ("Results", 300, "B", 0.9, "text"),
    ],
)
def test_wording_type_and_place_weigh_against_the_models_score(text, baseline, font, score, label):
    pdf = pdf_of(paragraph(50, 100), line(text, 50, baseline, font=font))
    page = predict(pdf, [("text", 0.9, UPPER), ("text", score, paragraph_box(50, baseline, 1, text))])
    assert sorted(item.label for item in page.objects) == sorted(["text", label])


@pytest.mark.parametrize(("start", "count"), [("on", 1), ("On", 2)])
def test_two_boxes_that_part_a_sentence_are_one(start, count):
    pdf = pdf_of(paragraph(50, 100), line(f"{start} it goes", 50, 136))
    found = [("text", 0.9, UPPER), ("text", 0.8, paragraph_box(50, 136, 1, "on it goes"))]
    assert len(predict(pdf, found).objects) == count


def test_a_doubtful_table_gives_way_to_the_paragraphs_in_it():
    found = [("table", 0.6, BOTH), ("text", 0.9, UPPER), ("text", 0.9, LOWER)]
    assert_objects(predict(TWO_PARAGRAPHS, found), ("text", UPPER), ("text", LOWER))


def test_a_weak_table_takes_the_cells_that_nothing_else_claims():
    cells = [line("100", left, baseline) for baseline in (100, 115, 130) for left in (50, 120, 190)]
    page = predict(pdf_of(*cells), [("table", 0.2, (45, 90, 215, 135))])
    assert_objects(page, ("table", (50, 93.71, 208, 131.57)))


def test_a_table_keeps_its_text():
    table = (45, 85, 210, 130)
    found = [("table", 0.9, table), ("text", 0.6, paragraph_box(50, 100, 1)), ("text", 0.9, LOWER)]
    assert_objects(predict(TWO_PARAGRAPHS, found), ("table", table), ("text", LOWER))


def test_what_cannot_be_seen_is_no_object():
    pdf = pdf_of(paragraph(50, 100), line("off the page", 450, 100), b"1 g\n", line("white", 50, 300))
    assert_objects(predict(pdf, [("text", 0.9, UPPER), ("text", 0.9, (50, 400, 200, 430))]), ("text", UPPER))


def test_a_scan_with_a_typed_footer_keeps_the_objects_of_its_picture():
    pdf = pdf_of(b"50 350 150 4 re f 50 360 150 4 re f\n", line("Received", 50, 480))
    page = predict(pdf, [("text", 0.6, (48, 130, 202, 152)), ("page_footer", 0.9, (50, 473, 99, 483))])
    assert_objects(
        page, ("text", (48, 130, 202, 152)), ("page_footer", paragraph_box(50, 480, 1, "Received"))
    )


def test_an_image_keeps_its_objects_but_not_those_within_others():
    within = [("title", 0.51, paragraph_box(50, baseline, 1)) for baseline in (100, 150)]
    page = predict(pixels_of(TWO_PARAGRAPHS, 144), [("text", 0.9, UPPER), ("table", 0.89, LOWER), *within])
    assert np.array([item.box for item in page.objects]) / 2 == pytest.approx(np.array([UPPER, LOWER]), abs=2)
