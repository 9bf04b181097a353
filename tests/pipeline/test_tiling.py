import numpy as np
import pytest

from sparsedoc import Detector
from tests.pipeline.pages import Blots, blotted, holds_exactly_the_bold_text, page_of, pixels_of, table


def found_by(runtime, pixels, **options):
    (page,) = Detector(runtime).predict(pixels, **options)
    return page, np.array(
        sorted((item.box for item in page.objects), key=lambda box: np.round(box, -1).tolist())
    )


def test_an_ordinary_page_takes_one_look():
    runtime = Blots()
    found_by(runtime, pixels_of(page_of("#rect(width: 9cm, height: 5cm, fill: black)")))
    assert runtime.looks == 1


@pytest.mark.parametrize(
    ("label", "box", "looks"),
    [
        ("figure", (0, 0, 600, 400), 1),  # A photograph that bleeds off the page.
        ("table", (15, 300, 585, 500), 1),  # Narrow margins.
        ("table", (100, 300, 600, 500), 2),
        ("stamp", (0, 0, 590, 790), 1),
    ],
)
def test_only_a_table_without_a_margin_takes_a_second_look(label, box, looks):
    runtime = Blots(label)
    found_by(runtime, blotted((600, 800), [box]))
    assert runtime.looks == looks


@pytest.mark.parametrize("is_wide", [False, True])
def test_objects_that_cross_seams_are_joined_and_none_comes_twice(is_wide):
    boxes = np.array([(50, 300, 150, 2700), *((200, top, 350, top + 140) for top in range(20, 2800, 160))])
    pixels = blotted((400, 3000), boxes)
    if is_wide:
        pixels, boxes = pixels.transpose(1, 0, 2), boxes[:, [1, 0, 3, 2]]
    _, found = found_by(Blots(), np.ascontiguousarray(pixels))
    assert found == pytest.approx(np.array(sorted(boxes.tolist())), abs=2)


def test_no_page_is_cut_off_at_the_proposal_count_in_silence():
    boxes = [(left, top, left + 60, top + 70) for left in range(40, 700, 100) for top in range(40, 1000, 100)]
    pixels = blotted((760, 1060), boxes)
    page, found = found_by(Blots(), pixels)
    assert found == pytest.approx(np.array(boxes), abs=3) and not page.warnings
    page, found = found_by(Blots(), pixels, bare=True)
    assert len(found) == 20 and "more objects than the model can find" in page.warnings[0]


@pytest.mark.parametrize("as_scan", [False, True])
def test_a_web_page_printed_as_one_page_gives_each_table(starter_detector, as_scan):
    pdf = page_of(f"#lorem(330)\n\n{table()}" * 4 + "#lorem(90)", "width: 595pt, height: auto")
    (page,) = starter_detector.predict(pixels_of(pdf) if as_scan else pdf)
    assert [item.label for item in page.objects] == ["table"] * 4
    assert holds_exactly_the_bold_text(
        pdf, [np.divide(item.box, 1.5 if as_scan else 1) for item in page.objects]
    )


def test_a_poster_of_small_tables_gives_them_all(starter_detector):
    cells = ", ".join([f"[{table(7)}]"] * 25)
    pdf = page_of(
        f"#grid(columns: (1fr,) * 5, gutter: 90pt, {cells})", "width: 1900pt, height: auto, margin: 60pt"
    )
    (page,) = starter_detector.predict(pdf)
    assert len(page.objects) == 25
    assert holds_exactly_the_bold_text(pdf, [item.box for item in page.objects])


@pytest.mark.parametrize(
    ("rows", "stroke", "width"), [(8, "none", 450), (5, "0.5pt", 260), (44, "0.5pt", 360), (90, "0.5pt", 400)]
)
def test_an_image_that_is_only_a_table_comes_out_whole(starter_detector, rows, stroke, width):
    pdf = page_of(table(rows, stroke=stroke), f"width: {width}pt, height: auto, margin: 1pt")
    (page,) = starter_detector.predict(pixels_of(pdf, 144))
    assert [item.label for item in page.objects] == ["table"]
    assert holds_exactly_the_bold_text(pdf, [np.divide(page.objects[0].box, 2)])
