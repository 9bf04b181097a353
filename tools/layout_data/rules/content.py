"""What the rules see of a page: its characters, rules and ink, and the starter model's opinion."""

import ctypes
from contextlib import closing
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from dataset_registry.tagged.regions import box_around
from sparsedoc import Detector
from sparsedoc.documents.geometry import Box, transform_boxes
from sparsedoc.documents.pdfium_pages import display_matrix, render
from sparsedoc.documents.pdfium_text import read_text_layer
from sparsedoc.documents.text_layer import Characters

ZOOM = 1.25  # pixels for each point


class PageContent(NamedTuple):
    """A page of a PDF. Lengths are in points on the page as displayed."""

    width: float
    height: float
    characters: Characters
    fonts: np.ndarray  # (characters,) the font's name
    baselines: np.ndarray  # (characters,)
    rules: np.ndarray  # (rules, 4) xyxy
    grey: np.ndarray  # (rows, columns) pixels at `ZOOM`
    detections: list[tuple[str, float, np.ndarray]]  # class, score and xyxy box

    def detected(self, label: str, lowest_score: float) -> dict[Box, float]:
        """Returns the box and score of each detection of a class, the surest first."""
        found = sorted(self.detections, key=lambda detection: -detection[1])
        wanted = [(box, score) for name, score, box in found if name == label and score >= lowest_score]
        return {box_around(box[None]): score for box, score in wanted}

    def horizontal_rules(self) -> list[Box]:
        """Returns the rules that are longer than a letter or two, from the top down."""
        rules = self.rules[self.rules[:, 2] - self.rules[:, 0] > 15]
        return list(map(tuple, rules[np.argsort(rules[:, 1])].tolist()))

    def fit_to_ink(self, box: Box) -> Box:
        """Returns the box around the ink in a box, or the box itself if it is blank."""
        left, top, right, bottom = (max(round(edge * ZOOM), 0) for edge in box)
        is_ink = self.grey[top:bottom, left:right] < 247
        if not is_ink.any():
            return box
        x, y, width, height = cv2.boundingRect(is_ink.astype(np.uint8))
        return (left + x) / ZOOM, (top + y) / ZOOM, (left + x + width) / ZOOM, (top + y + height) / ZOOM

    def artwork(self) -> list[Box]:
        """Returns boxes around the ink that is neither text nor a rule nor even shading."""
        gradient = cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        edges = (gradient > 40).astype(np.uint8)
        explained = np.vstack([self.characters.boxes, self.rules]) * ZOOM + (-2, -2, 4, 4)
        for left, top, right, bottom in explained.astype(int).clip(0).tolist():
            edges[top:bottom, left:right] = 0
        pieces = cv2.connectedComponentsWithStats(cv2.dilate(edges, np.ones((5, 5), np.uint8)))[2][1:]
        pieces = pieces[pieces[:, 2:4].min(1) > 11]
        boxes = np.hstack([pieces[:, :2] + 2, pieces[:, :2] + pieces[:, 2:4] - 2]) / ZOOM
        return list(map(tuple, boxes.tolist()))


def read_page(page: pdfium.PdfPage, detector: Detector) -> PageContent:
    """Reads and renders a page, and shows it to the detector."""
    width, height = page.get_size()
    layer = read_text_layer(page, display_matrix(page))
    pixels = render(page, (0, 0, width, height), lambda *_: ZOOM)
    (found,) = detector.predict(pixels, threshold=0.15, bare=True)
    detections = [(item.label, item.score, np.divide(item.box, ZOOM)) for item in found.objects]
    fonts, baselines = _fonts_and_baselines(page, layer.characters)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return PageContent(width, height, layer.characters, fonts, baselines, layer.rules, grey, detections)


def _fonts_and_baselines(page: pdfium.PdfPage, characters: Characters) -> tuple[np.ndarray, np.ndarray]:
    """Asks PDFium for what the text layer lacks, finding each character by its box."""
    to_display = display_matrix(page)
    name = ctypes.create_string_buffer(256)
    x, y = ctypes.c_double(), ctypes.c_double()
    names = []
    origins = []
    with closing(page.get_textpage()) as text:
        boxes = np.reshape([text.get_charbox(index) for index in range(text.count_chars())], (-1, 4))
        displayed = transform_boxes(boxes, to_display).round(2).tolist()
        index_of = {tuple(box): index for index, box in enumerate(displayed)}
        for box in characters.boxes.round(2).tolist():
            index = index_of.get(tuple(box), 0)
            raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            names.append(name.value.decode(errors="replace"))
            origins.append((x.value, y.value, 1))
    return np.array(names, str), np.reshape(origins, (-1, 3)) @ to_display[1]
