"""Typeset pages whose tables are known, and a model that needs no training."""

import cv2
import numpy as np

from sparsedoc.documents.document import at_dpi
from sparsedoc.documents.geometry import box_centres, enclosing_box, points_within
from sparsedoc.documents.opening import open_document
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.schema.model_card import ModelCard
from sparsedoc.synthetic.typesetting import typeset

BOOKTABS = "(x, y) => (top: if y < 2 { 0.6pt }, bottom: if y == ROWS { 0.6pt })"


def table(rows=8, columns=4, stroke="0.5pt"):
    """Typst source of a table in bold type, by which its characters can be told from the rest."""
    header = ["[Item]", *(f"[Quarter {column}]" for column in range(1, columns))]
    body = [
        f"[Line {row}]" if not column else f"[{(row * 37 + column * 101) % 900 + 10}.{row % 10}]"
        for row in range(rows)
        for column in range(columns)
    ]
    cells = ", ".join(header + body)
    stroke = stroke.replace("ROWS", str(rows))
    return f"#strong(table(columns: (1fr,) * {columns}, stroke: {stroke}, {cells}))\n\n"


def page_of(body, setup='"a4"'):
    return typeset(f"#set page({setup})\n#set par(justify: true)\n{body}")


def pixels_of(pdf, dpi=108):
    return open_document(pdf).read(1, at_dpi(dpi)).pixels


def bold_box(pdf):
    characters = open_document(pdf).text_layer(1).characters
    return enclosing_box(characters.boxes[characters.weights > 400])


def holds_exactly_the_bold_text(pdf, boxes):
    """Whether the boxes, in points, hold each bold character whole and touch no other."""
    characters = open_document(pdf).text_layer(1).characters
    is_bold = characters.weights > 400
    shrunk = characters.boxes + np.array((0.5, 0.5, -0.5, -0.5))  # Pixels are coarser than outlines.
    held = sum(points_within(shrunk[:, :2], box) & points_within(shrunk[:, 2:], box) for box in boxes)
    touched = sum(points_within(box_centres(shrunk), box) for box in boxes)
    return np.array_equal(held, is_bold) and np.array_equal(touched, is_bold)


class Blots(Runtime):
    """Finds dark blots, the largest first, and like a real model no more than its proposals."""

    def __init__(self, label="stamp", proposals=20):
        super().__init__(ModelCard([label], [0.5], 400, 600), "blots")
        self.capacity = proposals
        self.looks = 0

    def run(self, pages):
        for page in pages:
            self.looks += 1
            stats = cv2.connectedComponentsWithStats((page.min(2) < 128).view(np.uint8))[2][1:]
            stats = stats[np.argsort(-stats[:, 4])][: self.capacity]
            boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
            yield Detections(boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int))


def blotted(size, boxes):
    pixels = np.full((size[1], size[0], 3), 255, np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = 0
    return pixels
