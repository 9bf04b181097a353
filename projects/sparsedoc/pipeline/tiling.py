"""Dividing a look at a page into smaller ones."""

import numpy as np

from sparsedoc.documents.geometry import Box
from sparsedoc.pipeline.analysis.ink import GreyPage, paper_shade
from sparsedoc.pipeline.state import Look

_OVERLAP = 0.5  # of a tile, where the page has no blank band to cut along
_SHORTEST = 0.6  # A tile may be so much shorter or longer than planned, to end in a blank band.
_LONGEST = 1.3
_MARGIN = 0.07  # The paper that is put beside a cut, as a share of the tile.
_RIM = 0.04  # of the short side. With ink in it, the page has no margin of its own.
_INK_CONTRAST = 40
Span = tuple[float, float]


def split_look(look: Look, grey: GreyPage, tile: np.ndarray, least_gap: float) -> list[Look]:
    """Returns looks of about the (2,) width and height `tile` that cover the look's window.

    They meet in blank bands of at least `least_gap` where the page has such, and otherwise overlap.
    """
    pixels, _ = grey.under(look.window)
    shade = int(paper_shade(pixels))
    is_ink = (pixels < shade - _INK_CONTRAST) | (pixels > shade + _INK_CONTRAST)
    left, top, right, bottom = look.window
    columns = _spans((left, right), is_ink.mean(0), tile[0], least_gap)
    rows = _spans((top, bottom), is_ink.mean(1), tile[1], least_gap)
    windows = [(x0, y0, x1, y1) for y0, y1 in rows for x0, x1 in columns]
    rim = max(1, round(_RIM * min(is_ink.shape)))
    lacks_margin = [
        part.mean() > 0.005 for part in (is_ink[:, :rim], is_ink[:rim], is_ink[:, -rim:], is_ink[-rim:])
    ]
    return [
        Look(window, _canvas(window, np.not_equal(window, look.window) | lacks_margin, tile), look.rotation)
        for window in windows
    ]


def _canvas(window: Box, needs_margin: np.ndarray, tile: np.ndarray) -> Box:
    """Returns the window with margins on some of its four sides, and with paper up to a tile's size."""
    canvas = np.add(window, needs_margin * _MARGIN * np.r_[-tile, tile])
    spare = np.maximum(tile - (canvas[2:] - canvas[:2]), 0)
    return tuple((canvas + np.array([-spare[0] / 2, 0, spare[0] / 2, spare[1]])).tolist())


def _spans(whole: Span, ink: np.ndarray, length: float, least_gap: float) -> list[Span]:
    """Divides one axis, given the share of ink at each of its pixels."""
    first, last = whole
    step = (last - first) / len(ink)
    # A line down the whole page, such as a frame, is no reason not to cut.
    is_blank = ink <= min(np.quantile(ink, 0.02), 0.01) + 0.002
    edges = first + step * np.flatnonzero(np.diff(np.r_[0, is_blank, 0]))
    gap_starts, gap_ends = edges.reshape(-1, 2).T
    spans = []
    start = first
    while last - start > _LONGEST * length:
        near = np.maximum(gap_starts, start + _SHORTEST * length)
        far = np.minimum(gap_ends, start + _LONGEST * length)
        widths = np.where(far > near, gap_ends - gap_starts, 0)
        if widths.max(initial=0) >= least_gap:
            widest = widths.argmax()
            cut = np.clip((gap_starts[widest] + gap_ends[widest]) / 2, near[widest], far[widest])
            spans.append((start, float(cut)))
            start = float(cut)
        else:
            spans.append((start, start + length))
            start += (1 - _OVERLAP) * length
    return [*spans, (start, last)]
