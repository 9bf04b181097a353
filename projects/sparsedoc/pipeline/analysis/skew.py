"""Measuring by how much a scan's lines slope."""

import math

import cv2
import numpy as np

_STRIP = 48  # pixels
_STEEPEST = 8.0  # degrees
_LEAST_GAIN = 1.12  # How much better than level the lines must match at their slope.
_LEAST_DEVIATIONS = 5  # And how much better than strips of noise would.
_STRIPS_APART = 4  # For the finer measure.


def skew_angle(grey: np.ndarray) -> float:
    """Returns the degrees clockwise by which lines of text and rules slope, or 0 if they are level.

    Neighbouring strips of the page have the same rows of ink, shifted by the slope.
    """
    strips = grey.shape[1] // _STRIP
    if strips < 3 or len(grey) < 2 * _STRIP:
        return 0.0
    means = cv2.resize(grey[:, : strips * _STRIP], (strips, len(grey)), interpolation=cv2.INTER_AREA)
    changes = np.diff(means.astype(np.float32), axis=0)
    changes = np.sign(changes) * np.sqrt(np.abs(changes))  # So that one heavy line does not decide.
    reach = math.ceil(_STRIP * math.tan(math.radians(_STEEPEST)))
    shift, _ = _best_shift(changes, 1, np.arange(-reach, reach + 1))
    apart = min(_STRIPS_APART, strips - 2)
    shift, best = _best_shift(changes, apart, round(shift * apart) + np.arange(-3, 4))
    by_chance = np.square(changes).mean() * math.sqrt(changes[:, apart:].size)  # one standard deviation
    if best <= max(_LEAST_GAIN * _match(changes, apart, 0), _LEAST_DEVIATIONS * by_chance):
        return 0.0
    return math.degrees(math.atan(shift / (apart * _STRIP)))


def _best_shift(changes: np.ndarray, apart: int, shifts: np.ndarray) -> tuple[float, float]:
    """Returns the shift at which strips match best, to a fraction of a pixel, and how well they do."""
    matches = np.array([_match(changes, apart, shift) for shift in shifts.tolist()])
    best = int(matches.argmax())
    if best in (0, len(shifts) - 1):
        return 0.0, 0.0
    before, peak, after = matches[best - 1 : best + 2]
    return shifts[best] + (before - after) / (2 * (before - 2 * peak + after)), peak


def _match(changes: np.ndarray, apart: int, shift: int) -> float:
    """Returns how well strips so far apart agree, when the right one is so many rows lower."""
    rows = len(changes) - abs(shift)
    left = changes[max(-shift, 0) :][:rows, :-apart]
    right = changes[max(shift, 0) :][:rows, apart:]
    return float(np.einsum("ij,ij->", left, right))
