"""Making one list of the objects that overlapping tiles have found."""

from collections.abc import Sequence

import numpy as np

from sparsedoc.documents.geometry import enclosing_box
from sparsedoc.inference.detections import Detections, box_areas, box_overlaps
from sparsedoc.pipeline.state import Look

_NEAR_A_SEAM = 0.04  # of the tile; a box that ends so near has probably been cut.
_SAME_PART_IOU = 0.5
_MOST_OF_IT = 0.7


def join_tiles(looks: Sequence[Look], found: Sequence[Detections]) -> Detections:
    """Returns the objects that some tile saw whole, and those that had to be put together from parts."""
    windows = np.array([look.window for look in looks], float)
    tiles = np.repeat(np.arange(len(looks)), [len(own.scores) for own in found])
    every = Detections.concatenate(found)
    clearance = _clearance(every.boxes, tiles, windows)
    is_cut = clearance < _NEAR_A_SEAM
    kept = []
    for members in _groups(every, tiles, windows, is_cut):
        whole = members[~is_cut[members]]
        box = enclosing_box(every.boxes[members])
        if len(whole):  # The tile that saw the most around it is the best judge.
            best = whole[np.argmax(every.scores[whole] + clearance[whole].clip(max=0.15))]
            if len(whole) == len(members) or box_areas(every.boxes[best]) > _MOST_OF_IT * box_areas(box):
                kept.append(every.take(best[None]))
                continue
        if len(whole) or not _seen_whole_by_some_tile(box, windows):
            kept.append(Detections(box[None], every.scores[members].mean()[None], every.labels[members[:1]]))
    return Detections.concatenate(kept)


def _seams(windows: np.ndarray) -> np.ndarray:
    """Returns a (tiles, 4) mask of the sides that another tile sees across."""
    centres = (windows[:, :2] + windows[:, 2:]) / 2
    middles = np.repeat(centres[:, None], 4, axis=1)
    middles[:, [0, 2], 0] = windows[:, [0, 2]]
    middles[:, [1, 3], 1] = windows[:, [1, 3]]
    points = middles[:, :, None]
    return ((points > windows[:, :2]) & (points < windows[:, 2:])).all(3).any(2)


def _clearance(boxes: np.ndarray, tiles: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Returns how far each box is from the nearest seam of its tile, as a share of the tile."""
    own = windows[tiles]
    distances = (boxes - own) * (1, 1, -1, -1) / np.tile(own[:, 2:] - own[:, :2], 2)
    return np.where(_seams(windows)[tiles], distances, 1).min(1)


def _seen_whole_by_some_tile(box: np.ndarray, windows: np.ndarray) -> bool:
    """Whether a tile had this box well inside it, so that finding nothing there counts against it."""
    holds = box_overlaps(box, windows)[0] > 0.999 * box_areas(box)
    clearance = _clearance(np.tile(box, (len(windows), 1)), np.arange(len(windows)), windows)
    return bool((holds & (clearance > 2 * _NEAR_A_SEAM)).any())


def _groups(
    found: Detections, tiles: np.ndarray, windows: np.ndarray, is_cut: np.ndarray
) -> list[np.ndarray]:
    """Returns the indices of the detections of each object: those that agree where both tiles see."""
    group = np.arange(len(tiles))
    for index, box in enumerate(found.boxes):
        others = np.flatnonzero((tiles > tiles[index]) & (found.labels == found.labels[index]))
        low = np.tile(np.maximum(windows[tiles[others], :2], windows[tiles[index], :2]), 2)
        high = np.maximum(np.tile(np.minimum(windows[tiles[others], 2:], windows[tiles[index], 2:]), 2), low)
        own = box.clip(low, high)
        theirs = found.boxes[others].clip(low, high)
        shared, iou = box_overlaps(own, theirs)
        is_within = shared > _MOST_OF_IT * np.minimum(box_areas(own), box_areas(theirs))
        for other in others[(iou > _SAME_PART_IOU) | (is_within & is_cut[others] & is_cut[index])]:
            group[group == group[other]] = group[index]
    return [np.flatnonzero(group == one) for one in np.unique(group)]
