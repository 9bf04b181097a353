"""From a typeset page to a JPEG with its boxes, by way of a scanner for some."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from sparsedoc.data.augmentation import Sample
from sparsedoc.data.scanning import Scanner
from sparsedoc.documents.images import Size
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.old_scans import photocopied, worn
from sparsedoc.synthetic.typesetting import TypesetPage

OLD_SCAN_ZOOM = 2  # How many times larger a page must be rendered to become an old scan.
_SCANNER = Scanner(share=0.25, skew=0.6, margins=0.3, blur=0.4, noise=0.5, jpeg=0.3, binarise=0.3)
# The pipeline turns and straightens a page before a layout model sees it.
_LAYOUT_SCANNER = replace(_SCANNER, share=0.1, skew=0.3, binarise=0.15)
_LEAST_INK = 0.004  # The share of a box that must still be black on a photocopy.


class FinishedPage(NamedTuple):
    """A page as it is stored."""

    jpeg: bytes
    width: int
    height: int
    objects: list[tuple[int, list[float]]]  # class and xywh box


def finished(page: TypesetPage, chance: Chance, layout: bool, is_old: bool) -> FinishedPage:
    """Gives some pages a scanner's damage, and encodes the page with its boxes."""
    random = np.random.default_rng(chance.getrandbits(64))
    scanner = _LAYOUT_SCANNER if layout else _SCANNER
    if is_old and chance.happens(0.8):
        page = _photocopy(page, random)
    sample = Sample(page.pixels, np.eye(3))
    if is_old:
        sample = sample.resized(Size(*(side // OLD_SCAN_ZOOM for side in sample.size)))
        if chance.happens(0.4):
            sample = replace(sample, pixels=worn(sample.pixels, random))
        sample = scanner.after_resizing(sample, random)
    elif chance.happens(scanner.share):
        sample = scanner.before_resizing(sample, random)
        sample = scanner.after_resizing(replace(sample, pixels=worn(sample.pixels, random)), random)
    if chance.happens(0.003 if layout else 0.025):  # Fed in sideways.
        turned = cv2.rotate(sample.pixels, cv2.ROTATE_90_COUNTERCLOCKWISE)
        sample = sample.moved(turned, [(0, 1, 0), (-1, 0, sample.size.width)])
    boxes = sample.boxes(page.boxes)
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).round(2).tolist()
    objects = [(label, box) for label, box in zip(page.labels, sized, strict=True) if min(box[2:]) > 2]
    bgr = cv2.cvtColor(sample.pixels, cv2.COLOR_RGB2BGR)
    _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 88])
    return FinishedPage(jpeg.tobytes(), *sample.size, objects)


def _photocopy(page: TypesetPage, random: np.random.Generator) -> TypesetPage:
    """Returns a light page in black and white, without the pale objects of which nothing is left."""
    if np.median(page.pixels[::16, ::16]) < 200:
        return page
    pixels = photocopied(page.pixels, random)
    kept = []
    for index, (left, top, right, bottom) in enumerate(page.boxes.astype(int)):
        if (pixels[top : bottom + 1, left : right + 1, 0] == 0).mean() > _LEAST_INK:
            kept.append(index)
    return TypesetPage(pixels, page.boxes[kept], [page.labels[index] for index in kept])
