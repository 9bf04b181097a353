"""How well copies of a page are found among real pages and among filled forms, and how quickly.

python -m benchmarks.copies FOLDER_OF_PAGE_IMAGES
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from benchmarks.altered_pages import ALTERATIONS, filled_form
from dataset_registry.page_copies import find_copies

_FORMS = 260


def measure(pages: Iterable[Image.Image], folder: Path) -> tuple[dict[str, str], str]:
    """Gives each page one altered copy. Returns how many of each kind were found, and a summary."""
    folder.mkdir()
    kinds = list(ALTERATIONS)
    files = []
    for index, page in enumerate(pages):
        for image in (page, ALTERATIONS[kinds[index % len(kinds)]](page)):
            files.append(str(folder / f"{len(files)}.jpg"))
            image.save(files[-1], quality=85)
    milliseconds = []
    for _ in ("first", "cached"):
        began = time.process_time()
        groups = find_copies(files)
        milliseconds.append(1000 * (time.process_time() - began) / len(files))
    group_of = {page: number for number, group in enumerate(groups) for page in group}
    found = [group_of.get(page, -1) == group_of.get(page + 1) for page in range(0, len(files), 2)]
    by_kind = {kind: found[index :: len(kinds)] for index, kind in enumerate(kinds)}
    originals = [sorted({page // 2 for page in group}) for group in groups]
    mixed = [pages for pages in originals if len(pages) > 1]
    summary = (
        f"{sum(found)} of {len(found)} copies found; {milliseconds[0]:.0f} ms of CPU time a page, and "
        f"{milliseconds[1]:.1f} ms when cached; groups of several originals: {mixed}"
    )
    return {kind: f"{sum(own)} of {len(own)}" for kind, own in by_kind.items()}, summary


def main() -> None:
    """Prints the table of docs/splitting.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    files = sorted(parser.parse_args().pages.rglob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPARSEDOC_CACHE"] = scratch
        real, real_summary = measure((Image.open(file).convert("RGB") for file in files), Path(scratch, "a"))
        forms, forms_summary = measure(map(filled_form, range(_FORMS)), Path(scratch, "b"))
    print("| The copy is | Among real pages | Among forms of one template |\n|---|--:|--:|")
    for kind in ALTERATIONS:
        print(f"| {kind} | {real[kind]} | {forms[kind]} |")
    print(f"\nReal pages: {real_summary}\nForms: {forms_summary}")


if __name__ == "__main__":
    main()
