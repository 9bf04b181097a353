"""DocBank's token files, with a row for each word."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from dataset_registry.builtin import DOCBANK_CLASSES
from dataset_registry.draft import Draft
from dataset_registry.formats.page_files import list_page_files, read_each, report_unannotated_images
from dataset_registry.formats.text import first_line_of, number
from dataset_registry.formats.token_merging import merge_tokens
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.source import Source

_COLUMNS = 10


def is_token_file(path: Path) -> bool:
    """Tells whether a text file starts with one of DocBank's tokens."""
    cells = first_line_of(path).split("\t")
    return len(cells) == _COLUMNS and cells[-1].strip().lower() in DOCBANK_CLASSES


def read_tokens(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads token files, whose coordinates are thousandths of the page, and merges them into regions."""
    draft.in_pixels = False
    for name in DOCBANK_CLASSES:
        draft.label(name)
    files, other_stems = list_page_files(draft, source, ".txt")
    requests = [ImageRequest([f"{path.stem}_ori.jpg", path.stem], path.parent) for path in files]
    image_of = dict(zip(files, search.find_all(requests), strict=True))
    for path, tokens in read_each(draft, files, _tokens):
        page = draft.add_page(image_of[path])
        size = draft.sizes[page]
        for name, box in merge_tokens(tokens):
            draft.add_box(page, name, (box * (*size, *size) / 1000).tolist())
    if len(draft.files) < len(files):  # The images of faulty files do have annotations.
        other_stems += [path.stem for path in files]
    report_unannotated_images(draft, search, source, other_stems + [f"{stem}_ori" for stem in other_stems])


def _tokens(path: Path) -> dict[str, np.ndarray]:
    """Returns each label's (tokens, 4) left, top, right and bottom, in reading order."""
    rows = defaultdict(list)
    # Only numbers and labels are used, so the words' encoding does not matter.
    for line, text in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        cells = text.rstrip().rsplit("\t", _COLUMNS - 1)
        if len(cells) == _COLUMNS:
            label = cells[-1].strip().lower()
            # Ruled lines are labelled "paragraph" even inside figures; only a table's mean anything.
            if cells[0] != "##LTLine##" or label == "table":
                rows[label].append(cells[1:5])
        elif text.strip():
            raise ValueError(f"line {line} has {len(cells)} columns, not {_COLUMNS} separated by tabs")
    return {label: _numbers(cells) for label, cells in rows.items()}


def _numbers(cells: list[list[str]]) -> np.ndarray:
    # Nearly all cells are small whole numbers, which `int` reads much faster.
    flat = [
        int(cell) if cell.isdecimal() and len(cell) < 9 else number(cell) for row in cells for cell in row
    ]
    values = np.array(flat).reshape(-1, 4)
    if np.median(values[:, 2:].max(1)) > 1000:
        raise ValueError("wrong units: coordinates must run from 0 to 1000")
    corners = values.clip(0, 1000).round().astype(int).reshape(-1, 2, 2)
    return np.sort(corners, axis=1).reshape(-1, 4)
