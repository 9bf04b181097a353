"""Weights and pages that both frameworks can make for themselves from seeds. Needs only NumPy."""

import statistics
import time
import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np

CLASSES = 5


def seeded_weights(shapes: Mapping[str, Sequence[int]]) -> dict[str, np.ndarray]:
    """Values for MMDetection's parameter names under which every layer affects the result.

    Default initialisation would not do: it zeroes each residual branch and makes all proposals equal.
    """
    return {name: _values(name, tuple(shape)).astype(np.float32) for name, shape in shapes.items()}


def _values(name: str, shape: tuple[int, ...]) -> np.ndarray:
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if "init_proposal_bboxes" in name:
        # From a twentieth of the page to all of it, so that every pyramid level is read.
        sides = np.exp(random.uniform(np.log(0.05), 0, (shape[0], 1)) + random.normal(0, 0.2, (shape[0], 2)))
        return np.hstack([random.uniform(0.2, 0.8, (shape[0], 2)), sides])
    noise = random.standard_normal(shape, np.float32)
    if len(shape) > 1:
        gain = 0.05 if any(layer in name for layer in ("fc_reg", "rpn_reg", "bbox_pred")) else 1
        return noise if "init_proposal_features" in name else noise * gain / np.sqrt(np.prod(shape[1:]))
    if name.endswith(("running_var", "weight")):
        return 1 + 0.1 * noise.clip(-3, 3)
    if "fc_cls" in name or "cls_score" in name:
        # As in a trained model, most regions are background: the last logit of a softmax.
        return (
            0.1 * noise - 3 * (np.arange(len(noise)) < CLASSES)
            if len(noise) == CLASSES + 1
            else 0.1 * noise - 3
        )
    return 0.1 * noise


def away_from_kinks(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Large biases before the heads' ReLUs, for comparing gradients.

    Rounding that tips one of these few units over its kink changes every gradient upstream by
    several per cent.
    """
    layers = ("_fcs.", "fc_norm", "_subnet.", "dilated_encoder")
    return {
        name: 4 * np.sign(value)
        if name.endswith("bias") and any(layer in name for layer in layers)
        else value
        for name, value in weights.items()
    }


def seeded_pages(sizes: Sequence[Sequence[int]]) -> list[dict[str, np.ndarray]]:
    """RGB `pixels`, xyxy `boxes` and `labels` for pages of these (height, width)."""
    random = np.random.default_rng(0)
    pages = []
    for index, (height, width) in enumerate(sizes):
        blocks = random.integers(0, 256, (height // 8 + 1, width // 8 + 1, 3), np.uint8)
        near = random.uniform(0, 0.5, (4 + 3 * index, 2))
        boxes = np.hstack([near, near + random.uniform(0.05, 0.5, near.shape)]) * (
            width,
            height,
            width,
            height,
        )
        pixels = np.ascontiguousarray(blocks.repeat(8, 0).repeat(8, 1)[:height, :width])
        pages.append(
            {
                "pixels": pixels,
                "boxes": boxes.astype(np.float32),
                "labels": random.integers(0, CLASSES, len(boxes)),
            }
        )
    return pages


def gradient_sample(gradient: np.ndarray, count: int) -> list[float]:
    """Evenly spaced values of a gradient."""
    return gradient.ravel()[:: max(1, gradient.size // count) | 1][:count].tolist()


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """After one call that is not counted, in which kernels are chosen and memory is claimed."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])
