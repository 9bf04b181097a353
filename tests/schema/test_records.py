import json

import pytest

from sparsedoc.schema.model_card import ModelCard, SelectionRules
from sparsedoc.schema.result import Cell, Link, PageObject, PageResult, parse_outside_page, parse_page
from tests.ink import CARD

BOX = (1.0, 2.0, 3.0, 4.0)


def test_a_plain_page_has_the_line_of_the_first_release():
    page = PageResult("a.pdf", 1, 612, 792, "pt", (PageObject("table", 0.5, BOX),))
    assert json.dumps(page.to_dict()) == (
        '{"source": "a.pdf", "page": 1, "width": 612, "height": 792, "unit": "pt", '
        '"objects": [{"label": "table", "score": 0.5, "box": [1.0, 2.0, 3.0, 4.0]}]}'
    )


def test_every_field_comes_back():
    cell = Cell(0, 0, 1, 2, BOX, header=False, text=None)
    item = PageObject(
        "table", 0.5, BOX, rotation=90, id=0, links=(Link("caption", 1),), text="", cells=(cell,)
    )
    page = PageResult("caf\udce9", 2, 10, 20, "px", (item,), "images/a.jpg", ("blank",))
    assert page.to_dict()["objects"][0]["cells"][0]["text"] is None
    assert parse_page(json.dumps(page.to_dict()).encode()) == page


def test_another_tools_line_may_use_our_names_in_other_ways():
    line = {
        "source": "a",
        "page": "iv",
        "width": None,
        "objects": [{"label": "x", "score": "1", "box": BOX, "id": "q"}],
    }
    assert parse_outside_page(json.dumps(line).encode()).objects == (PageObject("x", 1.0, BOX),)
    with pytest.raises(ValueError, match="Expected"):
        parse_page(json.dumps(line).encode())


def test_a_card_may_lack_or_gain_optional_fields():
    card = ModelCard.from_json(json.dumps(CARD | {"from_a_later_release": 1}), "a.onnx")
    assert card.selection == SelectionRules(0.5, 0.8, 0.85)
    assert ModelCard.from_json(card.to_json(), "a.onnx") == card
