"""Simple pages of one chosen size with exact boxes, for tests and benchmarks."""

import random
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from sparsedoc.common.files import atomic_file, write_json

CLASSES = ("table", "figure")
Box = tuple[int, int, int, int]
_WORDS = ("the", "annual", "results", "show", "that", "revenue", "in", "each", "region", "rose", "of")
_INKS = ("#1f77b4", "#d62728", "#2ca02c", "#555555", "#ff7f0e")
_WIDTH = 612
_HEIGHT = 792
_LINE_HEIGHT = 13
_GUTTER = 24


def write_drawn_pages(folder: Path, count: int, seed: int, size: tuple[int, int] = (_WIDTH, _HEIGHT)) -> Path:
    """Writes the pages as JPEG files, and returns their COCO file. `size` is (width, height)."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    scale_x = size[0] / _WIDTH
    scale_y = size[1] / _HEIGHT
    for number in range(1, count + 1):
        page, objects = _draw_page(random.Random(f"{seed} {number}"))
        name = f"drawn{seed}x{number:04}.jpg"
        with atomic_file(folder / name) as file:
            page.resize(size).save(file, "JPEG", quality=85)
        images.append({"id": number, "file_name": name, "width": size[0], "height": size[1]})
        for label, (left, top, right, bottom) in objects:
            box = [left * scale_x, top * scale_y, (right - left) * scale_x, (bottom - top) * scale_y]
            annotation = {
                "image_id": number,
                "category_id": label + 1,
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
            }
            annotations.append({"id": len(annotations) + 1, **annotation})
    categories = [{"id": label + 1, "name": name} for label, name in enumerate(CLASSES)]
    content = {
        "info": {"description": "Generated pages"},
        "images": images,
        "annotations": annotations,
        "categories": categories,
    }
    write_json(folder / "annotations.json", content)
    return folder / "annotations.json"


def _draw_page(chance: random.Random) -> tuple[Image.Image, list[tuple[int, Box]]]:
    """Returns a page of text, tables and charts, with the label and xyxy box of each object."""
    page = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    margin = chance.randint(35, 70)
    columns = chance.choice([1, 1, 2])
    width = (_WIDTH - 2 * margin - _GUTTER * (columns - 1)) // columns
    objects = []
    for column in range(columns):
        left = margin + column * (width + _GUTTER)
        top = chance.randint(35, 70)
        while (height := chance.randint(7, 17) * _LINE_HEIGHT) < _HEIGHT - 35 - top:
            label = chance.choice([0, 1, None, None])
            if label is None:
                _draw_text(page, chance, (left, top, left + width, top + height))
            else:
                inset = chance.randint(0, width // 6)
                box = (left + inset, top, left + width - inset, top + height)
                draw = _draw_table if CLASSES[label] == "table" else _draw_chart
                draw(page, chance, box)
                objects.append((label, box))
            top += height + chance.randint(18, 34)
    return page, objects


@cache
def _word(text: str) -> Image.Image:
    """Returns a word as a mask. Pasting a cached word is many times as fast as drawing it again."""
    font = ImageFont.load_default(10)
    ink = Image.new("L", (round(font.getlength(text)) + 3, _LINE_HEIGHT))
    ImageDraw.Draw(ink).text((0, 0), text, 255, font)
    return ink


def _draw_text(page: Image.Image, chance: random.Random, box: Box) -> None:
    left, top, right, bottom = box
    for y in range(top, bottom, _LINE_HEIGHT):
        x = left
        while x + (word := _word(chance.choice(_WORDS))).width <= right:
            page.paste("black", (x, y), word)
            x += word.width


def _draw_table(page: Image.Image, chance: random.Random, box: Box) -> None:
    left, top, right, bottom = box
    pen = ImageDraw.Draw(page)
    ruled = chance.random() < 0.5
    rows = (bottom - top) // chance.randint(16, 22)
    columns = max(2, (right - left) // chance.randint(55, 100))
    height = (bottom - top) / rows
    width = (right - left) / columns
    pen.rectangle((left, top, right, top + height), fill=chance.choice(["white", "#dddddd", "#d6e4f5"]))
    for row in range(rows):
        for column in range(columns):
            x = left + column * width
            y = top + row * height
            text = str(chance.randrange(7, 3000, 37)) if row and column else chance.choice(_WORDS)
            page.paste("black", (round(x) + 4, round(y) + 2), _word(text))
            if ruled:
                pen.rectangle((x, y, x + width, y + height), outline="black")
    for y in (top, top + height, bottom):
        pen.line((left, y, right, y), fill="black")


def _draw_chart(page: Image.Image, chance: random.Random, box: Box) -> None:
    left, top, right, bottom = box
    pen = ImageDraw.Draw(page)
    count = chance.randint(5, 12)
    ink = chance.choice(_INKS)
    pen.rectangle(box, fill=chance.choice(["white", "#f1f1f1"]), outline="#444444")
    step = (right - left) / count
    points = [(left + (index + 0.5) * step, chance.uniform(top + 8, bottom - 15)) for index in range(count)]
    if chance.random() < 0.5:
        pen.line(points, fill=ink, width=3)
    else:
        for x, y in points:
            pen.rectangle((x - step / 3, y, x + step / 3, bottom), fill=ink)
