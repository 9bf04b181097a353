"""A dataset as its reader found it, before anything has been checked."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dataset_registry.problems import Kind, Problem
from dataset_registry.strings import Strings
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import labelled_page_size, split_reference

MAX_CLASSES = 10_000


@dataclass
class Draft:
    """Collects what a reader finds. Readers call `add_page` and `add_box`, or fill whole columns."""

    source: Path
    problems: list[Problem] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # files that were read, for the cache to watch
    in_pixels: bool = True  # false where the reader has scaled the boxes itself
    # One entry for each class:
    class_names: list[str] = field(default_factory=list)
    class_ids: list[int | str] = field(default_factory=list)
    # For each page:
    page_ids: list[int | str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    sizes: list[tuple[int, int]] = field(default_factory=list)
    # For each object:
    pages: list[int] | np.ndarray = field(default_factory=list)
    labels: list[int] | np.ndarray = field(default_factory=list)
    boxes: list[float] | np.ndarray = field(default_factory=list)  # x, y, width, height, flat
    crowds: list[bool] | np.ndarray = field(default_factory=list)
    areas: np.ndarray | None = None
    outlines: Strings | None = None

    def report(self, kind: Kind, message: object) -> None:
        """Records a problem. Its message starts with the file."""
        self.problems.append(Problem(kind, str(message)))

    def label(self, name: str) -> int:
        """Returns the index of a class, which is added if it is new."""
        if name not in self.class_names:
            if len(self.class_names) >= MAX_CLASSES:
                raise InputError(f"{self.source}: its classes are over the limit of {MAX_CLASSES:,}")
            self.class_names.append(name)
            self.class_ids.append(len(self.class_names))
        return self.class_names.index(name)

    def page_size(self, reference: str, stated: tuple[float, float] = (0, 0)) -> Size:
        """Returns the stated width and height, or else the page's own. Zeros mean that neither is known."""
        width, height = stated
        if 1 <= width < 2**31 and 1 <= height < 2**31:
            return Size(round(width), round(height))
        file, _ = split_reference(reference)
        # The search for a missing file has reported it. Its name may be too long for Path.exists.
        if os.path.exists(file):  # noqa: PTH110
            self.inputs.append(file)
            try:
                return labelled_page_size(reference)
            except InputError as error:
                self.report(Kind.UNUSABLE_IMAGE, error)
        return Size(0, 0)

    def add_page(self, reference: str, stated_size: tuple[float, float] = (0, 0), document: str = "") -> int:
        """Adds a page and returns its index."""
        self.page_ids.append(len(self.page_ids) + 1)
        self.files.append(reference)
        self.documents.append(document)
        self.sizes.append(self.page_size(reference, stated_size))
        return len(self.files) - 1

    def add_box(self, page: int, name: str, corners: Sequence[float], is_crowd: bool = False) -> None:
        """Adds an object, whose corners are left, top, right and bottom in the page's units."""
        assert isinstance(self.pages, list) and isinstance(self.labels, list)
        assert isinstance(self.boxes, list) and isinstance(self.crowds, list)
        left, top, right, bottom = corners
        self.pages.append(page)
        self.labels.append(self.label(name))
        self.boxes += (left, top, right - left, bottom - top)
        self.crowds.append(is_crowd)
