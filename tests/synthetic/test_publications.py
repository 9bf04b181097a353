"""Long publications label all their text. The evidence is the PDF's own text, not the generator's boxes."""

import re
from itertools import pairwise

import numpy as np
import pypdfium2 as pdfium
import pytest

from sparsedoc.common.class_names import LAYOUT_CLASSES
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.layouts import GENRES, document
from sparsedoc.synthetic.style import Options
from sparsedoc.synthetic.typesetting import pages_of, typeset

PUBLICATIONS = ["annual_report", "filing", "manual", "article", "law", "tender", "patent"]
LONG_SIDE = 600


def pages(genre, seeds):
    """Yields each page's class names, its characters, and which of its boxes hold each character."""
    for seed in seeds:
        content = typeset(document(Chance(seed), genre, Options(layout=True)))
        with pdfium.PdfDocument(content) as pdf:
            for page, source in zip(pages_of(content, LONG_SIDE, layout=True), pdf, strict=True):
                width, height = source.get_size()
                layer = source.get_textpage()
                text = [chr(pdfium.raw.FPDFText_GetUnicode(layer, i)) for i in range(layer.count_chars())]
                shown = [index for index, character in enumerate(text) if not character.isspace()]
                left, bottom, right, top = np.array([layer.get_charbox(i) for i in shown]).reshape(-1, 4).T
                centres = np.c_[left + right, 2 * height - top - bottom] * LONG_SIDE / max(width, height) / 2
                corners = page.boxes[:, None]
                holds = ((centres >= corners[..., :2] - 1) & (centres <= corners[..., 2:] + 1)).all(2)
                names = [LAYOUT_CLASSES[label] for label in page.labels]
                yield names, np.array([text[index] for index in shown], str), holds


@pytest.mark.parametrize("genre", PUBLICATIONS)
def test_every_letter_of_a_publication_is_in_one_box(genre):
    # Digits are left out, because the numbers of lines are in no box.
    counts = [holds.sum(0)[np.char.isalpha(characters)] for _, characters, holds in pages(genre, range(2))]
    boxes_per_letter = np.concatenate(counts)
    assert len(boxes_per_letter) > 1000
    assert boxes_per_letter.min() == 1
    assert (boxes_per_letter == 1).mean() > 0.999


def test_a_bullet_starts_a_list_item_and_lettered_items_come_in_order():
    bullets = 0
    steps = []
    for names, characters, holds in pages("tender", range(6)):
        texts = ["".join(characters[row]) for row in holds]
        for name, text in zip(names, texts, strict=True):
            if text.startswith("•") and name != "table":
                assert name == "list_item"
                bullets += 1
        marks = [re.match(r"\(?([a-h])\)", text) for text in texts]
        steps += [(first[1], second[1]) for first, second in pairwise(marks) if first and second]
    # A list within a list may start again at "a", and the outer one then goes on.
    in_order = [ord(second) - ord(first) == 1 or second == "a" for first, second in steps]
    assert bullets > 3
    assert len(in_order) > 5
    assert np.mean(in_order) > 0.8


def test_pages_with_the_five_classes_have_no_publications():
    assert not GENRES.keys() & set(PUBLICATIONS)
