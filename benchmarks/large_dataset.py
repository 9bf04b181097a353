"""A COCO dataset of PubLayNet's shape and any size, for timing how datasets are opened."""

import json
import os
from pathlib import Path

import numpy as np

from benchmarks.drawn_pages import write_drawn_pages

_BOXES_PER_PAGE = 9.7
_CLASSES = ("text", "title", "list", "table", "figure")
_DISTINCT_IMAGES = 20
_DISTINCT_POLYGONS = 1000


def write_large_dataset(folder: Path, count: int) -> Path:
    """Writes `count` pages, and returns their COCO file.

    Each box has a polygon of five to thirteen points. The images are hard links to a few files.
    """
    images = _link_images(folder, count)
    categories = [{"id": number, "name": name} for number, name in enumerate(_CLASSES, 1)]
    random = np.random.default_rng(0)
    polygons = [_polygon_fields(random) for _ in range(_DISTINCT_POLYGONS)]
    boxes = random.uniform(10, 300, (int(_BOXES_PER_PAGE * count), 4)).round(2)

    # The annotations are written one by one as text, because millions of dictionaries would fill memory.
    path = folder / "train.json"
    with path.open("w") as file:
        file.write(
            f'{{"images": {json.dumps(images)}, "categories": {json.dumps(categories)}, "annotations": ['
        )
        for row, box in enumerate(boxes):
            image = images[int(row / _BOXES_PER_PAGE)]
            fields = [
                polygons[row % _DISTINCT_POLYGONS],
                '"iscrowd": 0',
                f'"image_id": {image["id"]}',
                f'"bbox": {box.tolist()}',
                f'"category_id": {row % len(_CLASSES) + 1}',
                f'"id": {row}',
            ]
            separator = ", " if row else ""
            file.write(separator + "{" + ", ".join(fields) + "}")
        file.write("]}")
    return path


def _link_images(folder: Path, count: int) -> list[dict]:
    """Makes the image files, named as three pages to a document, and returns their COCO records."""
    write_drawn_pages(folder / "originals", _DISTINCT_IMAGES, seed=0)
    originals = sorted((folder / "originals").glob("*.jpg"))
    (folder / "train").mkdir()
    images = []
    for page in range(count):
        name = f"PMC{page // 3}_{page % 3:05}.jpg"
        os.link(originals[page % _DISTINCT_IMAGES], folder / "train" / name)
        images.append({"file_name": name, "height": 792, "id": 3 * page, "width": 612})
    return images


def _polygon_fields(random: np.random.Generator) -> str:
    """Returns an annotation's `segmentation` and `area` as JSON, without the braces around them."""
    points = random.integers(5, 14)
    polygon = random.uniform(0, 600, 2 * points).round(2).tolist()
    return f'"segmentation": [{polygon}], "area": {random.uniform(1e3, 1e5)}'
