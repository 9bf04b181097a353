"""What `sparsedoc data check` shows: counts, problems and pictures."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from dataset_registry.dataset import Dataset
from dataset_registry.problems import Problem, by_kind
from sparsedoc.common.errors import InputError
from sparsedoc.common.messages import text_table
from sparsedoc.documents.drawing import draw_boxes, save_contact_sheet
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import read_labelled_page

_SHEET_PAGES = 12
_EXAMPLES = 5


def describe(dataset: Dataset) -> str:
    """Returns a summary line, and a table of the pages, boxes and box sizes of each class."""
    pages, rows = dataset.object_index()
    labels = dataset.objects.labels[rows]
    sides = dataset.objects.boxes[rows, 2:]
    counts = dataset.objects_per_page()
    table = []
    for label, name in enumerate(dataset.classes):
        own = labels == label
        table.append([name, f"{len(np.unique(pages[own])):,}", f"{own.sum():,}", *_typical_sizes(sides[own])])
    table.append(["(pages)", f"{len(dataset):,}", "", *_typical_sizes(dataset.pages.sizes)])
    return (
        f"{dataset.source}: {len(dataset):,} pages, {(counts == 0).sum():,} of them without objects; "
        f"{len(rows):,} boxes, at most {counts.max(initial=0)} a page\n"
        + text_table(["class", "pages", "boxes", "smallest", "median", "largest"], table)
    )


def _typical_sizes(sides: np.ndarray) -> list[str]:
    """Returns the smallest, the median and the largest of (count, 2) widths and heights, by area."""
    if not len(sides):
        return ["–"] * 3
    by_area = sides[np.argsort(sides.prod(1, dtype=float))]
    return [f"{width:.0f}×{height:.0f}" for width, height in by_area[[0, len(sides) // 2, -1]]]


def list_problems(problems: Iterable[Problem], examples: int | None = _EXAMPLES) -> str:
    """Returns the count of each kind of problem, with its first few examples, or with all for None."""
    lines = []
    for kind, messages in by_kind(dict.fromkeys(problems)).items():
        severity = "Error" if kind.stops_training else "Warning"
        shown = messages[:examples]
        lines.append(f"{severity}: {kind.value} ({len(messages):,})")
        lines += [f"  {message}" for message in shown]
        if len(shown) < len(messages):
            lines.append(f"  and {len(messages) - len(shown):,} more")
    return "\n".join(lines) or "No problems found."


def draw_contact_sheet(datasets: Sequence[Dataset], path: Path) -> None:
    """Saves a picture of some pages with their boxes."""
    thumbnails = []
    for dataset in datasets:
        for index in _sample_pages(dataset, max(1, _SHEET_PAGES // len(datasets))):
            with suppress(InputError):  # A page that cannot be read is among the problems.
                thumbnails.append(_draw_page(dataset, index))
    if not thumbnails:
        raise InputError(f"{path}: not drawn, because none of the sampled images can be read")
    save_contact_sheet(thumbnails, path)


def _sample_pages(dataset: Dataset, count: int) -> list[int]:
    """Chooses a page of each class first, and then pages from all over the dataset."""
    pages, rows = dataset.object_index()
    _, first_of_class = np.unique(dataset.objects.labels[rows], return_index=True)
    spread = np.linspace(0, len(dataset) - 1, min(count, len(dataset))).astype(int)
    chosen = list(dict.fromkeys([*pages[first_of_class], *spread]))[:count]
    return [page for page in chosen if dataset.pages.sizes[page].all()]


def _draw_page(dataset: Dataset, index: int) -> Image.Image:
    page = dataset[index]
    boxes = []
    for item in page["annotations"]:
        x, y, width, height = item["bbox"]
        label = item["category_id"]
        boxes.append(((x, y, x + width, y + height), label, dataset.classes[label]))
    return draw_boxes(read_labelled_page(page["file_name"], Size(page["width"], page["height"])), boxes)
