"""Altered copies of a page, and forms that differ only in their entries."""

import io
import random
import string
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps


def recompressed(page: Image.Image, quality: int = 30) -> Image.Image:
    """Returns the page after a round through JPEG."""
    page.save(content := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(content)


def _noisy(page: Image.Image) -> Image.Image:
    noise = np.random.default_rng(0).normal(0, 12, (page.height, page.width, 1))
    return Image.fromarray((np.asarray(page) + noise).clip(0, 255).astype(np.uint8))


def _cropped(page: Image.Image) -> Image.Image:
    width, height = page.size
    return page.crop((0.04 * width, 0.02 * height, 0.99 * width, 0.96 * height))


def _rotated(page: Image.Image, degrees: float, fill: str) -> Image.Image:
    return page.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=fill)


ALTERATIONS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "JPEG at quality 30": recompressed,
    "500 pixels high": lambda page: ImageOps.contain(page, (500, 500)),
    "stretched to 640×640": lambda page: page.resize((640, 640)),
    "padded to 640×640 in black": lambda page: ImageOps.pad(page, (640, 640), color="black"),
    "darker": lambda page: ImageEnhance.Brightness(page).enhance(0.7),
    "brighter": lambda page: ImageEnhance.Brightness(page).enhance(1.25),
    "blurred": lambda page: page.filter(ImageFilter.GaussianBlur(page.height / 800)),
    "noisy": _noisy,
    "mirrored": ImageOps.mirror,
    "turned by 90°": lambda page: page.rotate(90, expand=True),
    "skewed by 2°": lambda page: _rotated(page, 2, "white"),
    "stretched, then skewed by 5° on black": lambda page: _rotated(page.resize((640, 640)), -5, "black"),
    "cropped by 5%": _cropped,
}


def filled_form(entries: int, template: int = 0, filled_fields: int = 12) -> Image.Image:
    """Draws a form of twelve fields. `template` seeds what is printed, and `entries` what is filled in."""
    printed = random.Random(f"template {template}")
    written = random.Random(f"entries {entries}")
    page = Image.new("RGB", (850, 1100), "white")
    pen = ImageDraw.Draw(page)
    font = ImageFont.load_default(15)
    pen.text((70, 50), _words(printed, 3).upper(), "black", ImageFont.load_default(32))
    top = 120
    for field in range(12):
        left = printed.randrange(260, 480)
        pen.rectangle((70, top, 780, top + 34), outline="black")
        pen.line((left, top, left, top + 34), "black")
        pen.text((78, top + 8), _words(printed, 3), "black", font)
        if field < filled_fields:
            pen.text((left + 10, top + 8), _words(written, 2), "black", font)
        top += printed.choice((34, 34, 60))
    for line in range(printed.randrange(5, 10)):
        pen.text((70, top + 20 + 20 * line), _words(printed, 13), "black", font)
    return page


def _words(chance: random.Random, count: int) -> str:
    words = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 8))) for _ in range(count))
    return " ".join(words)
