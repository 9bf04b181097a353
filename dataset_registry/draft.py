"""A dataset as its reader found it, before anything has been checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dataset_registry.problems import Kind, Problem
from dataset_registry.strings import Strings
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Size, image_size


@dataclass
class Draft:
    """Readers call `add_page` and `add_box`, or fill whole columns where speed matters."""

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
    documents: list[str | None] = field(default_factory=list)
    sizes: list[tuple[int, int]] = field(default_factory=list)
    # For each object:
    pages: list[int] | np.ndarray = field(default_factory=list)
    labels: list[int] | np.ndarray = field(default_factory=list)
    boxes: list[float] | np.ndarray = field(default_factory=list)  # x, y, width, height, flat
    crowds: np.ndarray | None = None
    areas: np.ndarray | None = None
    outlines: Strings | None = None

    def report(self, kind: Kind, message: object) -> None:
        self.problems.append(Problem(kind, str(message)))

    def label(self, name: str) -> int:
        """The index of the class, which is added if it is new."""
        if name not in self.class_names:
            self.class_names.append(name)
            self.class_ids.append(len(self.class_names))
        return self.class_names.index(name)

    def page_size(self, file: str, stated: tuple[float, float] | None = None) -> Size:
        """The stated size, or else the image's. Zeros where neither can be had."""
        if stated is not None and all(1 <= side < 2**31 for side in stated):
            return Size(round(stated[0]), round(stated[1]))
        if Path(file).exists():  # A missing one has been reported by the search for it.
            self.inputs.append(file)
            try:
                return image_size(Path(file))
            except InputError as error:
                self.report(Kind.UNUSABLE_IMAGE, error)
        return Size(0, 0)

    def add_page(self, file: str, size: Size) -> int:
        self.page_ids.append(len(self.page_ids) + 1)
        self.files.append(file)
        self.documents.append(None)
        self.sizes.append(size)
        return len(self.files) - 1

    def add_box(self, page: int, name: str, corners: Sequence[float]) -> None:
        assert isinstance(self.pages, list) and isinstance(self.labels, list) and isinstance(self.boxes, list)
        left, top, right, bottom = corners
        self.pages.append(page)
        self.labels.append(self.label(name))
        self.boxes += (left, top, right - left, bottom - top)
