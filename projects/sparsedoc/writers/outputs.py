"""A job's choice of formats."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sparsedoc.common.errors import InputError, suggestion
from sparsedoc.documents.document import DEFAULT_DPI
from sparsedoc.pipeline.page import Page
from sparsedoc.writers import WRITERS
from sparsedoc.writers.base import JobWriter, OutputPage, PageWriter, page_stem
from sparsedoc.writers.images import image_file


@dataclass(frozen=True)
class Outputs:
    """The formats that are wanted, by their names in `WRITERS`, and the settings that they share."""

    formats: Collection[str] = ()
    margin: float = 0.0  # around crops
    dpi: float = DEFAULT_DPI

    def __post_init__(self) -> None:
        for name in self.formats:
            if name not in WRITERS:
                raise InputError(f"{name!r} is not among {', '.join(WRITERS)}{suggestion(name, WRITERS)}")

    @property
    def writers(self) -> dict[str, PageWriter | JobWriter]:
        """The writers that are wanted, and those that they need."""
        needed = {other for name in self.formats for other in WRITERS[name].needs}
        return {name: writer for name, writer in WRITERS.items() if name in self.formats or name in needed}

    @property
    def page_writers(self) -> list[PageWriter]:
        """Those of `writers` that make files for each page."""
        return [writer for writer in self.writers.values() if isinstance(writer, PageWriter)]

    @property
    def job_writers(self) -> list[JobWriter]:
        """Those of `writers` that make one file at the end."""
        return [writer for writer in self.writers.values() if isinstance(writer, JobWriter)]

    def encode(self, page: Page, name: str) -> tuple[Page, dict[str, bytes]]:
        """Returns the page, which now names its image, and its files by their paths in the output folder."""
        output = OutputPage(page, page_stem(name, page.page), self.margin, self.dpi)
        files = {
            f"{writer.entry}/{file}": content
            for writer in self.page_writers
            for file, content in writer.page_files(output)
        }
        if "images" in self.writers:
            page = replace(page, image_file=image_file(output.stem))
        return page, files
