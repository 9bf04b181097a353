"""Weights and pages that both frameworks can make for themselves from seeds. This needs only NumPy."""

import statistics
import time
import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np

CLASSES = 5


def seeded_weights(shapes: Mapping[str, Sequence[int]]) -> dict[str, np.ndarray]:
    """Returns values for MMDetection's parameter names under which every layer affects the result.

    Default initialisation would not do: it zeroes each residual branch and makes all proposals equal.
    """
    return {name: _values(name, tuple(shape)).astype(np.float32) for name, shape in shapes.items()}


def _values(name: str, shape: tuple[int, ...]) -> np.ndarray:
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if "init_proposal_bboxes" in name:
        # From a twentieth of the page to all of it, so that every pyramid level is read.
        log_sizes = random.uniform(np.log(0.05), 0, (shape[0], 1))
        sides = np.exp(log_sizes + random.normal(0, 0.2, (shape[0], 2)))
        return np.hstack([random.uniform(0.2, 0.8, (shape[0], 2)), sides])
    noise = random.standard_normal(shape, np.float32)
    if "init_proposal_features" in name:
        return noise
    if len(shape) > 1:
        regresses_boxes = any(layer in name for layer in ("fc_reg", "rpn_reg", "bbox_pred"))
        gain = 0.05 if regresses_boxes else 1
        return noise * gain / np.sqrt(np.prod(shape[1:]))
    if name.endswith(("running_var", "weight")):
        return 1 + 0.1 * noise.clip(-3, 3)
    if "fc_cls" in name or "cls_score" in name:
        # As in a trained model, most regions are background. A softmax has a last logit for that.
        is_object_class = np.arange(len(noise)) < CLASSES
        has_background_logit = len(noise) == CLASSES + 1
        return 0.1 * noise - (3 * is_object_class if has_background_logit else 3)
    return 0.1 * noise


def away_from_kinks(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Returns the weights with large biases before the heads' ReLUs, for comparing gradients.

    Rounding that tips one of these few units over its kink changes every gradient upstream by
    several per cent.
    """
    layers = ("_fcs.", "fc_norm", "_subnet.", "dilated_encoder")
    changed = dict(weights)
    for name, value in weights.items():
        if name.endswith("bias") and any(layer in name for layer in layers):
            changed[name] = 4 * np.sign(value)
    return changed


def seeded_pages(sizes: Sequence[Sequence[int]]) -> list[dict[str, np.ndarray]]:
    """Returns RGB `pixels`, xyxy `boxes` and `labels` for a page of each (height, width) in `sizes`."""
    random = np.random.default_rng(0)
    pages = []
    for index, (height, width) in enumerate(sizes):
        blocks = random.integers(0, 256, (height // 8 + 1, width // 8 + 1, 3), np.uint8)
        pixels = np.ascontiguousarray(blocks.repeat(8, 0).repeat(8, 1)[:height, :width])
        top_left = random.uniform(0, 0.5, (4 + 3 * index, 2))
        bottom_right = top_left + random.uniform(0.05, 0.5, top_left.shape)
        boxes = np.hstack([top_left, bottom_right]) * (width, height, width, height)
        labels = random.integers(0, CLASSES, len(boxes))
        pages.append({"pixels": pixels, "boxes": boxes.astype(np.float32), "labels": labels})
    return pages


def gradient_sample(gradient: np.ndarray, count: int) -> list[float]:
    """Returns up to `count` evenly spaced values of a gradient."""
    # An odd stride does not keep landing on the same position of an even-sized axis.
    stride = max(1, gradient.size // count) | 1
    return gradient.ravel()[::stride][:count].tolist()


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """Returns the median time of `repeats` calls.

    One call before them is not counted, because it chooses kernels and claims memory.
    """
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])
