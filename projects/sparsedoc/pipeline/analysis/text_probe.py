"""Telling the direction and size of text from pixels, with a network of 47,000 weights.

tools/train_text_probe.py trains it.
"""

import functools
from typing import Any

import cv2
import numpy as np

from sparsedoc import starter
from sparsedoc.inference.exported import import_onnxruntime
from sparsedoc.pipeline.analysis.ink import GreyPage
from sparsedoc.pipeline.analysis.patches import PATCH, cut_patches, detailed_places, normalised
from sparsedoc.pipeline.analysis.text_samples import NO_SAMPLES, TextSamples

NO_TEXT = 4  # The classes before it are quarter turns clockwise.
_FIRST_PATCHES = 12
_MOST_PATCHES = 120
_SURE = 0.7
_FEWEST_IF_PLAIN = 4  # The first patches settle it if so many are upright,
_PLAIN_ODDS = 3  # and so many times more than are upside down.
_UPRIGHT_ODDS = 1.5  # A page is upside down only if so many more patches say so than not.
_USUAL_SIZE = 12.0  # pixels; the network gives the logarithm of a size over this.
_LARGEST_LEGIBLE_SIZE = 22.0


def probe_text(grey: GreyPage) -> TextSamples:
    """Returns samples of a page's text: a few if it is plainly upright, and otherwise many."""
    places = detailed_places(grey.pixels)
    pages_long = max(1, round(max(grey.pixels.shape) / min(grey.pixels.shape) / 1.4))
    samples, size = _probe(grey, places, _FIRST_PATCHES * pages_long)
    if size > _LARGEST_LEGIBLE_SIZE and min(grey.pixels.shape) >= 3 * PATCH:
        pixels = cv2.resize(grey.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return probe_text(GreyPage(pixels, grey.scale / 2))
    upright, right, inverted, left = samples.votes()
    is_plain = upright >= max(_FEWEST_IF_PLAIN, _PLAIN_ODDS * inverted) and not right + left
    if not is_plain and len(places) > _FIRST_PATCHES:
        samples, _ = _probe(grey, places, _MOST_PATCHES)
    return _one_way_on_each_axis(samples)


def _one_way_on_each_axis(samples: TextSamples) -> TextSamples:
    """Gives each patch the usual direction of its axis, as a few digits look much the same upside down."""
    upright, right, inverted, left = samples.votes()
    level = 180 if inverted > _UPRIGHT_ODDS * upright + 1 else 0
    sideways = 90 if right > left else 270
    return samples._replace(rotations=np.where(samples.rotations % 180, sideways, level))


def _probe(grey: GreyPage, places: np.ndarray, count: int) -> tuple[TextSamples, float]:
    """Returns the sure ones of `count` patches from all over the page, and their text's size in pixels."""
    if not len(places):
        return NO_SAMPLES, _USUAL_SIZE
    count = min(count, len(places))
    places = places[((np.arange(count) + 0.5) * len(places) / count).astype(int)]
    inputs = normalised(cut_patches(grey.pixels, places))
    network = load_probe()
    (outputs,) = network.run(None, {network.get_inputs()[0].name: inputs})
    logits = outputs[:, :-1]
    odds = np.exp(logits - logits.max(1, keepdims=True))
    shares = odds / odds.sum(1, keepdims=True)
    sizes = _USUAL_SIZE * np.exp(outputs[:, -1])
    is_text = shares[:, NO_TEXT] < 0.5
    is_sure = shares[:, :NO_TEXT].max(1) >= _SURE
    samples = TextSamples(
        (places[is_sure] + PATCH / 2) / grey.scale,
        90 * shares[is_sure].argmax(1),
        sizes[is_sure] / grey.scale.mean(),
    )
    return samples, float(np.median(sizes[is_text])) if is_text.any() else _USUAL_SIZE


@functools.cache
def load_probe() -> Any:
    """Returns the network. It runs in its caller's thread, so any number can use it at once."""
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(starter.TEXT_PROBE, options, ["CPUExecutionProvider"])
