"""Finding which way a page's text runs."""

from dataclasses import replace

import numpy as np

from sparsedoc.pipeline.analysis.text_probe import probe_text
from sparsedoc.pipeline.analysis.text_samples import TextSamples
from sparsedoc.pipeline.state import PageState

# All in patches of text; see `TextSamples`.
_ENOUGH_OF_A_TEXT_LAYER = 8  # A scan may have a typed footer, which says nothing of the scan.
_LEAST_TURNED_TEXT = 3
_LEAST_SHARE = 0.1  # of the page's text


def orient(page: PageState) -> PageState:
    """Plans a look for each direction in which the page has much text, the main one first."""
    samples = _samples(page)
    votes = samples.votes()
    has_much = (votes >= _LEAST_TURNED_TEXT) & (votes >= _LEAST_SHARE * votes.sum())
    # Upright is the likeliest, so it needs less to be looked at and wins where the votes are close.
    has_much[0] = not has_much.any() or votes[0] >= _LEAST_SHARE * votes.sum()
    order = np.argsort(-votes * (2, 1, 1, 1), kind="stable")
    looks = (look._replace(rotation=90 * int(turn)) for turn in order[has_much[order]] for look in page.looks)
    return replace(page, samples=samples, looks=tuple(looks))


def _samples(page: PageState) -> TextSamples:
    """Returns samples of the text layer, or of the pixels if those show more text."""
    if page.text is None:
        return probe_text(page.grey)
    typed = TextSamples.from_characters(page.text.characters)
    if typed.votes().sum() >= _ENOUGH_OF_A_TEXT_LAYER:
        return typed
    return max(typed, probe_text(page.grey), key=lambda samples: samples.votes().sum())
