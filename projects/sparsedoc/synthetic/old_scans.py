"""What age, photocopying and a one-bit scanner do to a page."""

import cv2
import numpy as np


def worn(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Adds the other side showing through, uneven light, yellowed paper and specks."""
    height, width = pixels.shape[:2]
    if random.random() < 0.25:
        other_side = cv2.blur(cv2.flip(pixels, 1), (3, 3))
        pixels = cv2.min(pixels, cv2.convertScaleAbs(other_side, alpha=0.15, beta=217))
    if random.random() < 0.6:
        brightness = random.uniform(1 - random.uniform(0, 0.25), 1, (4, 12, 1))
        yellow = random.uniform(0, 0.2)
        light = brightness * (1, 1 - yellow / 3, 1 - yellow)
        light[:, random.choice([0, -1])] *= random.choice([1, 0.5])  # The shadow of a book's gutter.
        page_light = cv2.resize((255 * light).astype(np.uint8), (width, height))
        pixels = cv2.multiply(pixels, page_light, scale=1 / 255)
    for x, y in random.integers((width, height), size=(random.choice([0, 20, 300]), 2)).tolist():
        cv2.circle(pixels, (x, y), int(random.random() < 0.3), (60, 60, 60), -1)
    return pixels


def photocopied(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Returns the page in black and white, with bled or broken strokes, speckle and dark borders.

    It should have about 200 dots per inch, and be made smaller afterwards, as real scans are.
    """
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    paper = max(1.0, float(np.median(grey[::16, ::16])))
    blurred = cv2.GaussianBlur(grey, (5, 5), random.uniform(0.5, 1.2))
    # The level below which a dot turns black drifts across the page, and is ragged from dot to dot.
    level = paper * random.uniform(0.6, 0.86)
    drift = _noise(grey.shape, 300, random) * random.uniform(0, 12)
    grain = _noise(grey.shape, 2, random) * random.uniform(0.1, 0.33) * min(paper - level, 60)
    page = np.where(blurred < level + drift + grain, np.uint8(0), np.uint8(255))
    if random.random() < 0.35:  # Worn type and a dry ribbon leave holes in the strokes.
        page[_noise(grey.shape, 2, random) > random.uniform(0.9, 1.8)] = 255
    _add_dirt(page, random)
    if random.random() < 0.4:
        _add_borders(page, random)
    return cv2.cvtColor(page, cv2.COLOR_GRAY2RGB)


def _noise(shape: tuple[int, ...], cell: int, random: np.random.Generator) -> np.ndarray:
    """Returns smooth noise with a deviation of about 1, whose blobs are `cell` pixels wide."""
    height, width = shape
    coarse = random.standard_normal((height // cell + 2, width // cell + 2), np.float32)
    return cv2.resize(coarse, (width, height))


def _add_dirt(page: np.ndarray, random: np.random.Generator) -> None:
    """Adds specks, and sometimes a streak or punched holes."""
    height, width = page.shape
    count = random.choice([10, 100, 600, 3000])
    for x, y in random.integers((width, height), size=(count, 2)).tolist():
        cv2.circle(page, (x, y), int(random.exponential(0.9)), (0,), -1)
    if random.random() < 0.15:
        x = int(random.integers(width))
        page[random.random(height) < random.uniform(0.2, 0.9), x : x + 2] = 0
    if random.random() < 0.12:
        for share in (0.2, 0.5, 0.8):
            cv2.circle(page, (width // 40, int(share * height)), width // 70, (0,), -1)


def _add_borders(page: np.ndarray, random: np.random.Generator) -> None:
    """Blackens ragged wedges along some edges, where the paper did not cover the glass."""
    for turns in range(4):
        if random.random() < 0.45:
            side = np.rot90(page, turns)
            length, across = side.shape
            widest = max(1, int(0.03 * across))
            start, end = random.uniform(-0.3, 1, 2)
            depths = np.linspace(start, end, length) * widest + random.normal(0, 1.2, length)
            side[:, :widest][np.arange(widest) < depths[:, None]] = 0
