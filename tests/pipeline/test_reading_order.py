from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sparsedoc import Detector
from sparsedoc.documents.geometry import transform_boxes, upright_matrix
from sparsedoc.documents.images import Picture
from sparsedoc.documents.text_layer import Characters, TextLayer
from sparsedoc.pipeline.stages.link import link
from sparsedoc.pipeline.stages.order import order
from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.result import Link, PageObject
from tests.pipeline.layout_pages import line, pdf_of, predict
from tests.pipeline.pages import Blots, blotted

# Each is listed as it is read.
ARTICLE = [
    ("Page-header", (20, 10, 120, 18)),
    ("Page-header", (360, 10, 380, 18)),
    ("Title", (100, 30, 300, 45)),
    ("Text", (20, 60, 190, 120)),
    ("Text", (20, 126, 190, 180)),  # The paragraphs of both columns end level.
    ("Text", (210, 60, 380, 120)),
    ("Text", (210, 126, 380, 170)),
    ("Section-header", (20, 190, 90, 200)),  # It is under the left column, but heads the table.
    ("Table", (20, 205, 380, 280)),
    ("Text", (20, 290, 190, 362)),
    ("List-item", (30, 360, 190, 420)),  # It overlaps the paragraph a little.
    ("Picture", (210, 290, 380, 400)),
    ("Text", (210, 410, 380, 460)),
    ("Footnote", (20, 440, 190, 460)),
    ("Page-footer", (195, 480, 205, 488)),
]
TWO_COLUMNS = [("text", (20, 60, 190, 400)), ("text", (210, 60, 380, 400))]


def state_of(items, rotation=0, text=None):
    """The objects are shuffled, and each has its true place as its score."""
    page = PageState.from_picture(Picture(np.zeros((5, 4, 3), np.uint8), 400, 500), text)
    boxes = transform_boxes(np.array([box for _, box in items], float), upright_matrix(rotation).T)
    objects = [
        PageObject(label, place, tuple(boxes[place]), rotation) for place, (label, _) in enumerate(items)
    ]
    np.random.default_rng(0).shuffle(objects)
    return replace(page, objects=tuple(objects), looks=(page.looks[0]._replace(rotation=rotation),))


def places(page):
    return [item.score for item in order(page).objects]


def layer_of(letter, step):
    count = 60
    boxes = np.array((20, 20, 24, 24)) + np.arange(count)[:, None] * np.tile(step, 2)
    columns = [np.full(count, value) for value in (4.0, 400, 0, False)]
    characters = Characters(np.full(count, ord(letter)), boxes, *columns, np.zeros((count, 2)))
    return TextLayer(characters, np.empty((0, 4)))


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_an_article_is_read_across_its_columns_however_it_is_turned(rotation):
    assert places(state_of(ARTICLE, rotation)) == list(range(len(ARTICLE)))


@pytest.mark.parametrize(
    ("letter", "step", "expected"),
    [("a", (4, 0), [0, 1]), ("ש", (-4, 0), [1, 0]), ("語", (4, 0), [0, 1]), ("語", (0, 4), [1, 0])],
)
def test_the_text_says_which_column_is_first(letter, step, expected):
    assert places(state_of(TWO_COLUMNS, text=layer_of(letter, step))) == expected


def test_without_text_headings_at_the_right_say_so():
    items = [
        (label, (left + indent, top + down, left + 170, top + down + height))
        for left in (210, 20)
        for top in (60, 200)
        for label, indent, down, height in (("section_header", 110, 0, 10), ("text", 0, 15, 115))
    ]
    assert places(state_of(items)) == list(range(8))


def test_terms_in_the_margin_are_read_with_their_text():
    rows = [
        [("text", (20, top, 80, top + 10)), ("text", (100, top, 380, top + 45))] for top in (60, 110, 160)
    ]
    assert places(state_of([item for row in rows for item in row])) == list(range(6))


def test_boxes_that_cannot_be_cut_apart_all_stay():
    corners = np.random.default_rng(1).uniform(0, 200, (300, 2))
    items = [("text", (*corner, *(corner + 200))) for corner in corners]
    assert sorted(places(state_of([*items, ("text", (5, 5, 5, 5))]))) == list(range(301))


def columns_of_blots(rows):
    return [(left, 60 + 70 * row, left + 300, 110 + 70 * row) for left in (70, 430) for row in range(rows)]


@pytest.mark.parametrize(
    ("rows", "slope"), [(3, 0), (12, 0), (40, 0), (12, 4)], ids=["plain", "full", "long", "skewed"]
)
def test_tiled_and_straightened_pages_keep_their_order(rows, slope):
    boxes = columns_of_blots(rows)
    runtime = Blots("text", proposals=40)
    runtime.card = replace(runtime.card, reading_order=True)
    image = Image.fromarray(blotted((800, max(1000, 70 * rows + 120)), boxes)).rotate(
        slope, fillcolor="white"
    )
    (page,) = Detector(runtime).predict(image)
    found = np.array([item.box for item in page.objects])
    assert [item.id for item in page.objects] == list(range(1, 2 * rows + 1))
    assert (found[:, 0] > 300).tolist() == [False] * rows + [True] * rows
    assert (np.diff(found[:, 1].reshape(2, rows)) > 0).all()


def targets(items):
    page = state_of(items)
    objects = link(replace(page, objects=tuple(sorted(page.objects, key=lambda item: item.score)))).objects
    return {item.id: one.target for item in objects for one in item.links}


def test_captions_in_a_stack_go_with_the_object_that_has_no_other():
    stack = [
        ("caption", (50, 40, 350, 50)),
        ("figure", (50, 55, 350, 150)),
        ("caption", (50, 156, 350, 166)),
        ("figure", (50, 172, 350, 260)),
        ("caption", (50, 450, 350, 460)),  # far from everything
    ]
    assert targets(stack) == {1: 2, 3: 4}


BETWEEN = [
    ("figure", 0.9, (50, 50, 350, 150)),
    ("caption", 0.8, (50, 160, 110, 168)),
    ("table", 0.7, (50, 178, 350, 300)),
]


@pytest.mark.parametrize(("text", "target"), [("Figure 2.", 1), ("Table IV.", 3)])
def test_a_caption_between_two_objects_says_whose_it_is(text, target):
    page = predict(pdf_of(line(text, 50, 166)), BETWEEN)
    assert [item.links for item in page.objects] == [(), (Link("caption_of", target),), ()]


def test_ids_outlast_a_choice_of_classes_and_links_do_not_dangle():
    page = predict(pdf_of(line("Figure 2.", 50, 166)), BETWEEN, classes=["table", "caption"])
    assert [(item.id, item.links) for item in page.objects] == [(2, ()), (3, ())]


def test_a_card_that_does_not_ask_gets_the_best_first_and_its_own_boxes():
    found = [("text", 0.6, (50, 50, 350, 150)), ("text", 0.9, (50, 200, 350, 300))]
    page = predict(pdf_of(line("Words", 50, 400)), found, {"text_classes": (), "reading_order": False})
    assert [(item.id, item.box) for item in page.objects] == [(None, found[1][2]), (None, found[0][2])]
