"""What `sparsedoc data check` shows: counts, problems and pictures."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from dataset_registry.dataset import Dataset
from dataset_registry.problems import Problem, by_kind
from sparsedoc.common.errors import InputError
from sparsedoc.common.messages import text_table
from sparsedoc.documents.drawing import draw_boxes, save_contact_sheet
from sparsedoc.documents.images import Size, read_image

_SHEET_PAGES = 12


def describe(dataset: Dataset) -> str:
    pages, rows = dataset.object_index()
    labels, sides, counts = (
        dataset.objects.labels[rows],
        dataset.objects.boxes[rows, 2:],
        dataset.objects_per_page(),
    )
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
    if not len(sides):
        return ["–"] * 3
    by_area = sides[np.argsort(sides.prod(1, dtype=float))]
    return [f"{width:.0f}×{height:.0f}" for width, height in by_area[[0, len(sides) // 2, -1]]]


def list_problems(problems: Iterable[Problem]) -> str:
    sections = [
        f"{'Error' if kind.stops_training else 'Warning'}: {kind.value} ({len(messages):,})\n  "
        + "\n  ".join(messages)
        for kind, messages in by_kind(dict.fromkeys(problems)).items()
    ]
    return "\n".join(sections) or "No problems found."


def draw_contact_sheet(datasets: Sequence[Dataset], path: Path) -> None:
    """A page of each class first, and then pages from all over each dataset."""
    thumbnails = []
    for dataset in datasets:
        count = max(1, _SHEET_PAGES // len(datasets))
        pages, rows = dataset.object_index()
        firsts = pages[np.unique(dataset.objects.labels[rows], return_index=True)[1]]
        spread = np.linspace(0, len(dataset) - 1, min(count, len(dataset))).astype(int)
        for index in list(dict.fromkeys([*firsts, *spread]))[:count]:
            page = dataset[index]
            size, boxes = Size(page["width"], page["height"]), []
            for item in page["annotations"]:
                x, y, width, height = item["bbox"]
                boxes.append(
                    ((x, y, x + width, y + height), item["category_id"], dataset.classes[item["category_id"]])
                )
            with suppress(InputError):  # It is among the problems.
                if size.width:
                    thumbnails.append(draw_boxes(read_image(Path(page["file_name"]), size), boxes))
    if not thumbnails:
        raise InputError(f"{path}: not drawn, because none of the sampled images can be read")
    save_contact_sheet(thumbnails, path)
