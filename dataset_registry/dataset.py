"""What every format is read into: COCO's content, held in columns.

Millions of boxes take a few arrays rather than millions of Python objects, and a subset of the
pages shares the box columns of the whole.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dataset_registry.problems import Problem
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import class_positions

LEFT_OUT = -1
XYWH_ABS = 1  # Detectron2's BoxMode of that name


def clipped(boxes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Returns the parts of (boxes, 4) x, y, width and height that lie on pages of these sizes."""
    near = boxes[:, :2].clip(0)
    cut_off = near - boxes[:, :2]
    return np.hstack([near, (boxes[:, 2:] - cut_off).clip(max=sizes - near)])


class Pages(NamedTuple):
    """The columns that have a row for each page."""

    ids: Strings  # the file's own, as JSON
    files: Strings  # page references, as in `sparsedoc.documents.labelled`
    documents: Strings  # the id that the set itself gives to the page's document, or "" where it gives none
    sizes: np.ndarray  # (pages, 2) width, height
    spans: np.ndarray  # (pages, 2) start and end of the page's rows in `Objects`


class Objects(NamedTuple):
    """The columns that have a row for each object, ordered by page."""

    boxes: np.ndarray  # (objects, 4) x, y, width, height, as the file gives them
    labels: np.ndarray  # index of the class, or LEFT_OUT
    crowds: np.ndarray  # whether the box marks a region to ignore
    areas: np.ndarray
    outlines: Strings  # COCO's `segmentation` as JSON; no rows unless asked for


@dataclass(frozen=True)
class Dataset:
    """One split of a dataset. Indexing it gives a page as one of Detectron2's dataset dicts."""

    source: str
    classes: tuple[str, ...]
    class_ids: tuple[int | str, ...]  # the file's own
    pages: Pages
    objects: Objects
    problems: tuple[Problem, ...] = ()

    def __len__(self) -> int:
        return len(self.pages.sizes)

    def __getitem__(self, index: int) -> dict[str, Any]:
        """Returns a page as one of Detectron2's dataset dicts, with its boxes clipped to the page."""
        width, height = self.pages.sizes[index].tolist()
        rows = self.rows_of(index)
        boxes = clipped(self.objects.boxes[rows], self.pages.sizes[index])
        labels = self.objects.labels[rows].tolist()
        crowds = self.objects.crowds[rows].tolist()
        annotations = [
            {"bbox": box, "bbox_mode": XYWH_ABS, "category_id": label, "iscrowd": int(crowd)}
            for box, label, crowd in zip(boxes.tolist(), labels, crowds, strict=True)
        ]
        if len(self.objects.outlines):
            for annotation, row in zip(annotations, rows, strict=True):
                if outline := json.loads(self.objects.outlines[row] or "null"):
                    annotation["segmentation"] = outline
        return {
            "file_name": self.pages.files[index],
            "image_id": json.loads(self.pages.ids[index]),
            "width": width,
            "height": height,
            "annotations": annotations,
        }

    def rows_of(self, page: int) -> np.ndarray:
        """Returns one page's rows in `objects`, without those that are left out."""
        start, end = self.pages.spans[page]
        return start + np.flatnonzero(self.objects.labels[start:end] != LEFT_OUT)

    def object_index(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the page and the row in `objects` of every object, by page and in the file's order."""
        starts, ends = self.pages.spans.T
        counts = ends - starts
        pages = np.repeat(np.arange(len(self)), counts)
        rows = np.arange(len(pages)) + (ends - counts.cumsum())[pages]
        kept = self.objects.labels[rows] != LEFT_OUT
        return pages[kept], rows[kept]

    def objects_per_page(self) -> np.ndarray:
        """Returns the number of objects on each page."""
        before = np.concatenate([[0], np.cumsum(self.objects.labels != LEFT_OUT)])
        return before[self.pages.spans[:, 1]] - before[self.pages.spans[:, 0]]

    def take(self, pages: np.ndarray) -> "Dataset":
        """Returns the dataset of the pages at these indices, which shares the objects' columns."""
        ids, files, documents, sizes, spans = self.pages
        return replace(
            self,
            pages=Pages(
                ids.take(pages), files.take(pages), documents.take(pages), sizes[pages], spans[pages]
            ),
        )

    def with_classes(self, classes: Sequence[str], renamed: Sequence[str] | None = None) -> "Dataset":
        """Returns the same pages with these classes, matched by name. Other objects are left out.

        Args:
            renamed: a new name for each of this dataset's classes, to be matched in place of its own.
        """
        if renamed is None and tuple(classes) == self.classes:
            return self
        positions = class_positions(renamed or self.classes, classes)
        # Of classes that are merged, the first gives its id.
        own_ids = dict(zip(positions[::-1], self.class_ids[::-1], strict=True))
        spare = 1 + max((known for known in self.class_ids if isinstance(known, int)), default=0)
        class_ids = tuple(own_ids.get(index, spare + index) for index in range(len(classes)))
        labels = np.array([*positions, LEFT_OUT], np.int16)[self.objects.labels]
        return replace(
            self, classes=tuple(classes), class_ids=class_ids, objects=self.objects._replace(labels=labels)
        )
