"""Inputs for timing the interfaces, made from generated pages."""

import json
import random
from collections.abc import Callable
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from dataset_registry import read_dataset
from sparsedoc import starter
from sparsedoc.common.files import write_json, write_text
from sparsedoc.synthetic.writing import generate

_A4_AT_300_DPI = (2480, 3508)


def write_loads(folder: str) -> dict:
    """Writes every input that `benchmarks.interfaces` uses. It returns a dictionary for `peer.call`."""
    root = Path(folder)
    generate(root / "one", 1, seed=900, genres={"report": 1})
    pages = list(read_dataset(generate(root / "usual", 100, seed=901)))
    chance = random.Random(0)
    _write_resized(root / "scans", pages[:40], lambda: _A4_AT_300_DPI)
    _write_resized(root / "mixed", pages, lambda: (chance.randint(600, 1500), chance.randint(600, 1500)))
    scans = [Image.open(file) for file in sorted(root.glob("scans/*.jpg"))]
    scans[0].save(root / "scans.pdf", save_all=True, append_images=scans[1:], resolution=300)
    first, *rest = (scan.convert("1", dither=None) for scan in scans)
    first.save(root / "scans.tif", save_all=True, append_images=rest, compression="group4")
    for count in (100, 5000):
        with pdfium.PdfDocument.new() as pdf, pdfium.PdfDocument(starter.SAMPLE) as sample:
            pdf.import_pages(sample, [page % len(sample) for page in range(count)])
            pdf.save(root / f"{count}.pdf")
    _write_crowded(root / "crowded", pages)
    _write_small_files(root / "small", pages)
    return {}


def _write_resized(folder: Path, pages: list[dict], next_size: Callable[[], tuple[int, int]]) -> None:
    """Writes each page at the (width, height) that `next_size` gives, with a CSV file of the boxes."""
    folder.mkdir()
    rows = []
    for number, page in enumerate(pages):
        width, height = next_size()
        Image.open(page["file_name"]).resize((width, height)).save(folder / f"scan{number}x.jpg", quality=80)
        scale = (width / page["width"], height / page["height"]) * 2
        rows.append(f"scan{number}x.jpg,,,,,")  # This lists the page even if it has no box.
        for item in page["annotations"]:
            box = (str(round(side * factor)) for side, factor in zip(item["bbox"], scale, strict=True))
            rows.append(f"scan{number}x.jpg,class {item['category_id']},{','.join(box)}")
    write_text(folder / "boxes.csv", "\n".join(["filename,class,x,y,width,height", *rows]))


def _write_crowded(folder: Path, pages: list[dict]) -> None:
    """Writes a grid of 200 boxes on each page, and detections that are a little off."""
    boxes = [[10 + 38 * (cell % 10), 10 + 19 * (cell // 10), 34, 16] for cell in range(200)]
    pages = [page for page in pages if min(page["width"], page["height"]) > 400]
    images = [
        {"id": page["image_id"], **{key: page[key] for key in ("file_name", "width", "height")}}
        for page in pages
    ]
    objects = [{"image_id": image["id"], "category_id": 1, "bbox": box} for image in images for box in boxes]
    write_json(
        folder / "annotations.json",
        {"images": images, "categories": [{"id": 1, "name": "cell"}], "annotations": objects},
    )
    found = []
    for index, item in enumerate(objects):
        left, top, width, height = item["bbox"]
        found.append(item | {"bbox": [left + index % 9, top, width, height], "score": 0.9})
    write_text(folder.with_suffix(".json"), json.dumps(found))


def _write_small_files(folder: Path, pages: list[dict]) -> None:
    """Writes 50 strips of 400×100 pixels from each page, each with a Pascal VOC file."""
    folder.mkdir()
    corners = "<xmin>9</xmin><ymin>9</ymin><xmax>300</xmax><ymax>80</ymax>"
    box = f"<object><name>table</name><bndbox>{corners}</bndbox></object>"
    for number, page in enumerate(pages):
        image = Image.open(page["file_name"])
        for strip in range(50):
            top = 12 * strip
            piece = image.crop((50, top, 450, top + 100))
            piece.save(folder / f"strip{number}-{strip}.png", compress_level=1)
            (folder / f"strip{number}-{strip}.xml").write_text(f"<annotation>{box}</annotation>")
