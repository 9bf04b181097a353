"""A page's perceptual hashes, and the closer comparison that tells a copy from a look-alike.

Both work on a grey, square thumbnail, so a page's size and proportions play no part.
"""

from typing import NamedTuple

import cv2
import numpy as np

THUMBNAIL_SIDE = 512
FREQUENCIES = 24  # A hash holds this many cosine coefficients along each axis.
ORIENTATIONS = 8  # Bit 0 mirrors the page, bit 1 turns it upside down, and bit 2 then transposes it.
_INK_SIDE = 256
_HASHED_SIDE = 64
_NOISE_LEVEL = 3.0  # in grey levels
_LEAST_INK = 200.0
_SLOPES = np.linspace(-0.4, 0.4, 161, dtype=np.float32)
_WINDOW = (20, 20)  # About a short word, in the thumbnail's pixels.
_LEAST_CORRELATION = 0.6
_COST_OF_OTHER_EDGES = 0.2


class PageHash(NamedTuple):
    """Two views of a page. The first is the whole image, and the second its ink, straightened and centred.

    The first view changes least in a copy that was only saved again. The second also survives skew,
    shifts and other margins.
    """

    hashes: np.ndarray  # (2, FREQUENCIES, FREQUENCIES) int8
    frames: np.ndarray  # (2, 3, 3) float32, from a view's coordinates to the image's, both from -1 to 1


def thumbnail_of(pixels: np.ndarray) -> np.ndarray:
    """Returns the square, grey thumbnail of (rows, columns, 3) RGB bytes, without any padding."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return _without_padding(_resized(grey, THUMBNAIL_SIDE))


def hash_page(thumbnail: np.ndarray) -> PageHash | None:
    """Returns the hashes of a thumbnail, or None for a blank page."""
    ink = _ink(thumbnail)
    if ink.sum() < _LEAST_INK:
        return None
    frames = np.stack([np.eye(3), _ink_frame(ink)]).astype(np.float32)
    return PageHash(np.stack([_hash_view(ink, frame) for frame in frames]), frames)


def reoriented(hashes: np.ndarray, orientation: int) -> np.ndarray:
    """Returns the (..., FREQUENCIES, FREQUENCIES) hashes that the pages have in another orientation."""
    signs = np.where(np.arange(FREQUENCIES) % 2, -1, 1).astype(hashes.dtype)
    if orientation & 1:
        hashes = hashes * signs
    if orientation & 2:
        hashes = hashes * signs[:, None]
    return hashes.swapaxes(-1, -2) if orientation & 4 else hashes


def rough_alignment(first_frame: np.ndarray, second_frame: np.ndarray, orientation: int) -> np.ndarray:
    """Returns the (3, 3) map from one page to another, whose view matches the first's once reoriented."""
    turn = np.diag([-1.0 if orientation & 1 else 1.0, -1.0 if orientation & 2 else 1.0, 1.0])
    if orientation & 4:
        turn = turn[:, [1, 0, 2]]
    return second_frame @ turn @ np.linalg.inv(first_frame)


def largest_difference(first: np.ndarray, second: np.ndarray, alignment: np.ndarray) -> float:
    """Aligns two thumbnails, and returns how much they differ where they differ most.

    The result is 0 for equal pages, and about 1 where one has a word that the other lacks. Two
    forms with other entries are alike on average, which is why the worst place counts.
    """
    refined = _refined_alignment(first, second, alignment)
    if refined is None:
        return 1.0
    second = _warped(second, refined, THUMBNAIL_SIDE, cv2.BORDER_REPLICATE)
    overlap = _warped(np.ones_like(first), refined, THUMBNAIL_SIDE)
    first_detail = _band_pass(first, 1.2, 3.0)
    second_detail = _band_pass(second, 1.2, 3.0)
    whole = _worst_window(first_detail, second_detail, _shrunk(overlap, 6))
    # Tabs and banners at the edge merge with padding or get cut off, so a match of the rest counts too.
    inner = _worst_window(first_detail, second_detail, _shrunk(overlap, THUMBNAIL_SIDE // 10))
    return min(whole, inner + _COST_OF_OTHER_EDGES)


def _shrunk(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.erode(mask, np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8), borderValue=(0,))


def _worst_window(first: np.ndarray, second: np.ndarray, mask: np.ndarray) -> float:
    first = first * mask
    second = second * mask
    if not first.any() or not second.any():
        return 1.0
    first /= first.std()
    second /= second.std()
    error = cv2.blur(np.square(first - second), _WINDOW)
    energy = cv2.blur(np.square(first) + np.square(second), _WINDOW)
    # The added constant keeps specks and compression noise on bare paper from counting.
    typical_energy = np.square(energy).sum() / energy.sum()
    return float((error / (energy + 0.1 * typical_energy)).max())


def _resized(image: np.ndarray, side: int) -> np.ndarray:
    if min(image.shape) < side:
        # Area averaging repeats pixels when it enlarges, so it gets a smoothly enlarged image.
        size = (max(image.shape[1], side), max(image.shape[0], side))
        image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def _without_padding(thumbnail: np.ndarray) -> np.ndarray:
    """Paints over the plain fill that rotating or padding an image leaves in its corners."""
    paper = int(np.percentile(thumbnail[::4, ::4], 70))
    last = THUMBNAIL_SIDE - 1
    smooth = cv2.blur(thumbnail, (3, 3))
    padding = np.zeros((THUMBNAIL_SIDE + 2, THUMBNAIL_SIDE + 2), np.uint8)
    for x, y in ((0, 0), (last, 0), (0, last), (last, last)):
        contrast = abs(int(smooth[y, x]) - paper)
        if contrast > 12:
            flags = 8 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE
            cv2.floodFill(smooth, padding, (x, y), (0,), (contrast / 2,), (contrast / 2,), flags)
    thumbnail[cv2.dilate(padding[1:-1, 1:-1], np.ones((7, 7), np.uint8)) > 0] = paper
    return thumbnail


def _band_pass(image: np.ndarray, fine: float, coarse: float) -> np.ndarray:
    """Returns how much darker each place is than its surroundings. Both scales are in pixels."""
    image = image.astype(np.float32)
    return cv2.GaussianBlur(image, (0, 0), coarse) - cv2.GaussianBlur(image, (0, 0), fine)


def _ink(thumbnail: np.ndarray) -> np.ndarray:
    """Returns a small map of the print, whatever the paper's colour and the light."""
    darkness = _band_pass(_resized(thumbnail, _INK_SIDE), 0.7, 4.0)
    return np.maximum(darkness - _NOISE_LEVEL, 0)


def _ink_frame(ink: np.ndarray) -> np.ndarray:
    """Returns the frame in which lines are level, margins upright, and the ink has a standard spread."""
    spectrum = np.fft.fftshift(np.abs(np.fft.fft2(ink))).astype(np.float32)
    straighten = np.array([[1, _dominant_slope(spectrum.T)], [_dominant_slope(spectrum), 1]])
    moments = cv2.moments(ink)
    half = _INK_SIDE / 2
    centre = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) / half - 1
    covariance = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    spread = np.sqrt(np.diag(straighten @ covariance @ straighten.T) / moments["m00"] + 1) / half
    frame = np.eye(3)
    frame[:2, :2] = np.linalg.inv(straighten) * 2 * spread
    frame[:2, 2] = centre
    return frame


def _dominant_slope(spectrum: np.ndarray) -> float:
    """Parallel lines put their energy on one ray of the spectrum. Returns its slope from the vertical."""
    middle = _INK_SIDE // 2
    steps = np.arange(6, middle - 16, dtype=np.float32)
    columns = middle + np.outer(_SLOPES, steps)
    rows = np.tile(middle + steps, (len(_SLOPES), 1))
    rays = cv2.remap(np.ascontiguousarray(spectrum), columns, rows, cv2.INTER_LINEAR)
    return float(_SLOPES[(rays @ np.sqrt(steps)).argmax()])


def _hash_view(ink: np.ndarray, frame: np.ndarray) -> np.ndarray:
    view = _resized(_warped(ink, frame, _INK_SIDE), _HASHED_SIDE)
    coefficients = cv2.dct(view)[:FREQUENCIES, :FREQUENCIES]
    # Without the weights and the root, the outline of the text block would outweigh what is in it.
    weighted = coefficients * np.hypot(*np.indices(coefficients.shape))
    flattened = np.sign(weighted) * np.sqrt(np.abs(weighted))
    return np.round(127 * flattened / (np.abs(flattened).max() + 1e-9)).astype(np.int8)


def _to_pixels(side: int) -> np.ndarray:
    """Returns the map from coordinates between -1 and 1 to a square image's pixels."""
    return np.array([[side / 2, 0, (side - 1) / 2], [0, side / 2, (side - 1) / 2], [0, 0, 1]])


def _in_pixels(transform: np.ndarray, side: int) -> np.ndarray:
    return (_to_pixels(side) @ transform @ np.linalg.inv(_to_pixels(side)))[:2].astype(np.float32)


def _warped(image: np.ndarray, transform: np.ndarray, side: int, border: int = 0) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, _in_pixels(transform, side), (side, side), flags=flags, borderMode=border)


def _refined_alignment(first: np.ndarray, second: np.ndarray, alignment: np.ndarray) -> np.ndarray | None:
    """Improves the alignment from coarse to fine. Returns None as soon as the pages prove unlike."""
    for side, iterations in ((64, 15), (128, 8), (256, 4)):
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, iterations, 1e-3)
        target = _band_pass(_resized(first, side), 0.7, 3.0)
        moving = _band_pass(_resized(second, side), 0.7, 3.0)
        try:
            correlation, found = cv2.findTransformECC(
                target, moving, _in_pixels(alignment, side), cv2.MOTION_AFFINE, criteria
            )
        except cv2.error:  # This is how OpenCV says that the search diverged.
            return None
        if not correlation >= _LEAST_CORRELATION:
            return None
        alignment = np.linalg.inv(_to_pixels(side)) @ np.vstack([found, [0, 0, 1]]) @ _to_pixels(side)
    return alignment
