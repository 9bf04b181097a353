"""Datasets with chosen file names and pixels."""

import json
from pathlib import Path

from PIL import Image

from dataset_registry import read_dataset


def write_pages(folder, pages, doc_names=None, name="annotations.json"):
    """Writes a COCO file with a table on each page. `pages` is names of blank pages, or {name: image}."""
    if not isinstance(pages, dict):
        pages = dict.fromkeys(pages, Image.new("RGB", (40, 50), "white"))
    images = []
    for number, (file, image) in enumerate(pages.items()):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / file)
        images.append({"id": number, "file_name": file, "width": image.width, "height": image.height})
        if doc_names:
            images[-1]["doc_name"] = doc_names[number]
    boxes = [
        {"id": number, "image_id": number, "category_id": 1, "bbox": [5, 5, 10 + number % 20, 10]}
        for number in range(len(images))
    ]
    content = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "table"}]}
    (folder / name).write_text(json.dumps(content))
    return folder / name


def read_pages(folder, pages, doc_names=None):
    return read_dataset(write_pages(folder, pages, doc_names))


def names_in(dataset):
    return {Path(file).name for file in dataset.pages.files}
