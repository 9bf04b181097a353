"""Each page with its boxes drawn on."""

from collections.abc import Iterator

from sparsedoc.writers.base import OutputPage, as_jpeg


def page_files(output: OutputPage) -> Iterator[tuple[str, bytes]]:
    """Yields one JPEG."""
    yield f"{output.stem}.jpg", as_jpeg(output.page.draw())
