"""A plain picture of each page, which COCO and PAGE XML refer to."""

from collections.abc import Iterator

from sparsedoc.writers.base import OutputPage, as_jpeg

FOLDER = "images"


def image_file(stem: str) -> str:
    """Returns the path of a page's picture within the output folder."""
    return f"{FOLDER}/{stem}.jpg"


def page_files(output: OutputPage) -> Iterator[tuple[str, bytes]]:
    """Yields one JPEG."""
    yield f"{output.stem}.jpg", as_jpeg(output.image)
