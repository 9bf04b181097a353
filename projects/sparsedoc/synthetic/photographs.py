"""Photographs for figures, cut from a few real ones and varied so that they are not learnt by heart."""

import cv2
import numpy as np

from sparsedoc.synthetic.assets import photographs
from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.chance import Chance


def photograph(canvas: Canvas) -> None:
    """Fills the canvas with a crop of a photograph, often with a second one blended into it."""
    chance = canvas.style.chance
    pixels_per_point = min(1.2, 320 / max(canvas.width, canvas.height))
    width = max(4, round(canvas.width * pixels_per_point))
    height = max(4, round(canvas.height * pixels_per_point))
    pixels = _random_crop(chance, width, height)
    if chance.happens(0.5):
        coarse_mask = np.array([chance.uniform(-3, 4) for _ in range(16)], np.float32).reshape(4, 4)
        mask = cv2.resize(coarse_mask, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
        pixels = pixels * mask + _random_crop(chance, width, height) * (1 - mask)
    if canvas.style.is_grey:
        pixels = pixels.mean(2, keepdims=True).repeat(3, 2)
    canvas.image(0, 0, canvas.width, canvas.height, (255 * pixels).astype(np.uint8))


def _random_crop(chance: Chance, width: int, height: int) -> np.ndarray:
    """Returns (height, width, 3) values from 0 to 1, with a random flip, channel order and gamma."""
    whole = chance.choice(photographs())
    whole_height, whole_width = whole.shape[:2]
    zoom = min(whole_width / width, whole_height / height) * chance.uniform(0.4, 1)
    rows = max(1, int(height * zoom))
    columns = max(1, int(width * zoom))
    top = chance.randint(0, whole_height - rows)
    left = chance.randint(0, whole_width - columns)
    pixels = cv2.resize(whole[top : top + rows, left : left + columns], (width, height))
    direction = chance.choice([1, -1])
    pixels = pixels[:, ::direction]
    if chance.happens(0.4):
        pixels = pixels[..., chance.sample(range(3), 3)]
    gamma = chance.log_uniform(0.4, 1.4)
    return (pixels.astype(np.float32) / 255) ** gamma
