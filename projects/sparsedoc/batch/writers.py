"""What a job writes on request, besides `detections.jsonl`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from PIL import Image

from sparsedoc.batch.page_xml import page_xml
from sparsedoc.common.files import atomic_file
from sparsedoc.documents.document import DEFAULT_DPI
from sparsedoc.documents.images import Size, image_size
from sparsedoc.inference.page import Page

COCO_FILE = "annotations.json"


@dataclass(frozen=True)
class Outputs:
    overlays: bool = False
    crops: bool = False
    coco: bool = False
    page_xml: bool = False
    margin: float = 0.0
    dpi: float = DEFAULT_DPI

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "Outputs":
        return cls(**{own.name: header[own.name] for own in fields(cls) if own.name in header})

    def entries(self) -> list[str]:
        """The names that these take in the output folder."""
        wanted = {
            "overlays": self.overlays,
            "crops": self.crops,
            "images": self.coco or self.page_xml,
            "page": self.page_xml,
            COCO_FILE: self.coco,
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def write(self, page: Page, name: str, folder: Path) -> dict[str, Any]:
        """Returns the page's line of `detections.jsonl`."""
        stem, line = _stem(name, page.page), page.to_dict()
        if self.overlays:
            _save(page.draw(), folder / "overlays" / f"{stem}.jpg")
        if self.crops:
            for number, (item, crop) in enumerate(
                zip(page.objects, page.crops(self.margin, self.dpi), strict=True), 1
            ):
                _save(crop, folder / "crops" / f"{stem}-{number:02}-{safe_name(item.label)}.png")
        if self.coco or self.page_xml:
            image, file = page.image(self.dpi), _image_file(name, page.page)
            _save(image, folder / file)
            line["image"] = file
            if self.page_xml:
                with atomic_file(folder / "page" / f"{stem}.xml") as written:
                    written.write(page_xml(page, file, Size(*image.size)))
        return line


def safe_name(text: str) -> str:
    """A short part of a file name that is valid on any system and means nothing to a shell."""
    return re.sub(r"[^\w.-]+", "_", text).lstrip(".-").encode()[:90].decode(errors="ignore") or "_"


def _stem(name: str, page: int) -> str:
    return f"{name}-p{page:04}"


def name_in(file: str) -> str | None:
    """The reverse of `_stem`, for the name of a file that `Outputs.write` may have made."""
    found = re.fullmatch(r"(.+)-p\d{4,}(\.jpg|\.xml|-\d{2,}-.+\.png)", file)
    return found[1] if found else None


def _image_file(name: str, page: int) -> str:
    return f"images/{_stem(name, page)}.jpg"


def _save(image: Image.Image, path: Path) -> None:
    with atomic_file(path) as file:
        if path.suffix == ".png":
            image.save(file, "PNG", compress_level=1)
        else:
            image.save(file, "JPEG", quality=92)


def coco_of(pages: Iterable[tuple[str, dict[str, Any]]], classes: list[str], folder: Path) -> dict[str, Any]:
    """A dataset of the saved page images, given each page's name and line of `detections.jsonl`."""
    images, annotations = [], list[dict[str, Any]]()
    for number, (name, line) in enumerate(pages, 1):
        file = _image_file(name, line["page"])
        size = image_size(folder / file)
        images.append({"id": number, "file_name": file, **size._asdict(), "doc_name": name})
        across, down = size.width / line["width"], size.height / line["height"]
        for item in line["objects"]:
            left, top, right, bottom = item["box"]
            box = [left * across, top * down, (right - left) * across, (bottom - top) * down]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": classes.index(item["label"]) + 1,
                    "bbox": [round(value, 2) for value in box],
                    "area": round(box[2] * box[3], 2),
                    "iscrowd": 0,
                    "score": item["score"],
                }
            )
    return {
        "info": {"description": "Model-labelled by sparsedoc"},
        "licenses": [],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }
