"""Made-up pages for the layout stages. Lengths are in points from the top left of a page of 400 by 500."""

from dataclasses import replace

import numpy as np

from sparsedoc import Detector
from sparsedoc.documents.geometry import transform_boxes
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.schema.model_card import ModelCard
from tests.pdfs import pdf_bytes

TEXT_CLASSES = (
    *("title", "section_header", "text", "list_item", "caption"),
    *("footnote", "page_header", "page_footer", "formula"),
)
CLASSES = [*TEXT_CLASSES, "table", "figure"]
CARD = ModelCard(CLASSES, [0.5] * 11, 400, 500, snap=(), text_classes=TEXT_CLASSES, reading_order=True)
COURIER = b"/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>"
SENTENCE = "Words that fill a line up"


def line(text, left, baseline, size=10, font="C"):
    """In Courier, which Adobe's metrics make 0.6 of its size wide, 0.629 high and 0.157 deep."""
    return f"BT /{font} {size} Tf {left} {500 - baseline} Td ({text}) Tj ET\n".encode("latin-1")


def paragraph(left, baseline, count=3):
    return b"".join(line(SENTENCE, left, baseline + 12 * index) for index in range(count))


def paragraph_box(left, baseline, count=3, text=SENTENCE):
    return (left, baseline - 6.29, left + 6 * len(text), baseline + 12 * (count - 1) + 1.57)


def pdf_of(*contents, rotation=0):
    entries = b"/MediaBox[0 0 400 500]/Rotate %d" % rotation
    return pdf_bytes(b"".join(contents), entries=entries, fonts=COURIER)


class Scripted(Runtime):
    """Gives these (label, score, box) for any picture that shows the whole page upright."""

    capacity = 100

    def __init__(self, found, **card):
        super().__init__(replace(CARD, **card), "scripted")
        self.found = found

    def run(self, pages):
        for page in pages:
            boxes = np.array([box for _, _, box in self.found], float).reshape(-1, 4)
            yield Detections(
                transform_boxes(boxes, np.diag([page.shape[1] / 400, page.shape[0] / 500, 1])),
                np.array([score for _, score, _ in self.found], float),
                np.array([CLASSES.index(label) for label, _, _ in self.found], int),
            )


def predict(source, found, card=None, **options):
    (page,) = Detector(Scripted(found, **card or {})).predict(source, **options)
    return page
