"""An image of each object."""

import io
from collections.abc import Iterator

from sparsedoc.writers.base import OutputPage, safe_name


def page_files(output: OutputPage) -> Iterator[tuple[str, bytes]]:
    """Yields a PNG for each object, numbered as the objects are listed."""
    crops = output.page.crops(output.margin, output.dpi)
    for number, (item, crop) in enumerate(zip(output.page.objects, crops, strict=True), 1):
        content = io.BytesIO()
        crop.save(content, "PNG", compress_level=1)
        yield f"{output.stem}-{number:02}-{safe_name(item.label)}.png", content.getvalue()
