"""pymupdf4llm's layout step. It is under the AGPL, so it runs in an environment of its own."""

import time


def lay_out(files: list[str]) -> dict:
    """Returns the label and box of each object on the first page of each PDF, and the time for a page."""
    import pymupdf
    import pymupdf.layout

    def objects(file: str) -> list[tuple[str, list[float]]]:
        with pymupdf.open(file) as document:
            page = document[0]
            page.get_layout()
            return [(label, box) for *box, label in page.layout_information]

    objects(files[0])  # The first page loads the model.
    start = time.perf_counter()
    pages = list(map(objects, files))
    return {"pages": pages, "seconds": (time.perf_counter() - start) / len(files)}
