"""From one of Detectron2's dataset dicts to a model's input."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.structures import Boxes, BoxMode, Instances, PolygonMasks

from sparsedoc.data.augmentation import Sample, flip, random_crop, random_shift
from sparsedoc.data.scanning import Scanner
from sparsedoc.documents.images import Size, read_image
from sparsedoc.documents.resizing import fitted, fitted_size
from sparsedoc.modeling.batching import Page

Record = dict[str, Any]


class PageMapper:
    """A faster stand-in for Detectron2's `DatasetMapper`.

    A record's optional `seed` fixes its augmentation. Records with one `size_seed` get one size.
    """

    @configurable
    def __init__(
        self,
        *,
        is_train: bool,
        short_sides: Sequence[int],
        long_limit: int,
        image_format: str,
        flip_direction: str = "none",
        crop_sides: Sequence[int] | None = None,
        farthest_shift: int = 0,
        scanner: Scanner | None = None,
        with_masks: bool = False,
    ) -> None:
        self.is_train = is_train
        self.short_sides = short_sides
        self.long_limit = long_limit
        self.image_format = image_format
        self.flip_direction = flip_direction
        self.crop_sides = crop_sides
        self.farthest_shift = farthest_shift
        self.scanner = scanner
        self.with_masks = with_masks

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        options = cfg.INPUT
        common = {"is_train": is_train, "image_format": options.FORMAT}
        if not is_train:
            return common | {"short_sides": [options.MIN_SIZE_TEST], "long_limit": options.MAX_SIZE_TEST}
        sides, effects = options.MIN_SIZE_TRAIN, {name.lower(): value for name, value in options.SCAN.items()}
        return common | {
            "short_sides": range(min(sides), max(sides) + 1)
            if options.MIN_SIZE_TRAIN_SAMPLING == "range"
            else sides,
            "long_limit": options.MAX_SIZE_TRAIN,
            "flip_direction": options.RANDOM_FLIP,
            "crop_sides": options.CROP.SIZE if options.CROP.ENABLED else None,
            "farthest_shift": options.RANDOM_SHIFT,
            "scanner": Scanner(**effects) if effects.pop("enabled") else None,
            "with_masks": cfg.MODEL.MASK_ON,
        }

    def __call__(self, record: Record) -> Page:
        picture = read_image(
            Path(record["file_name"]), Size(record["width"], record["height"]), max(self.short_sides)
        )
        page = {key: value for key, value in record.items() if key != "annotations"}
        if self.is_train:
            sample = self._augmented(Sample.of(picture), record)
            page["instances"] = _instances(record.get("annotations", []), sample, self.with_masks)
            pixels = sample.pixels
        else:
            pixels = fitted(picture, self.short_sides[0], self.long_limit)
        if self.image_format != "RGB":
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        # Detectron2's axis order, but channels stay last in memory, as the model wants them.
        page["image"] = torch.from_numpy(pixels).permute(2, 0, 1)
        return page

    def _augmented(self, sample: Sample, record: Record) -> Sample:
        random = np.random.default_rng(record.get("seed"))
        sizing = np.random.default_rng(record["size_seed"]) if "size_seed" in record else random
        scanner = self.scanner if self.scanner is not None and random.random() < self.scanner.share else None
        if scanner is not None:
            sample = scanner.before_resizing(sample, random)
        if self.crop_sides is not None and random.random() < 0.5:
            sample = random_crop(sample, self.crop_sides, random)
        short_side = int(sizing.choice(self.short_sides))
        sample = sample.resized(fitted_size(sample.size, short_side, self.long_limit))
        if self.flip_direction != "none" and random.random() < 0.5:
            sample = flip(sample, self.flip_direction)
        if self.farthest_shift and random.random() < 0.5:
            sample = random_shift(sample, self.farthest_shift, random)
        return sample if scanner is None else scanner.after_resizing(sample, random)


def _instances(annotations: Sequence[Record], sample: Sample, with_masks: bool) -> Instances:
    annotations = [annotation for annotation in annotations if not annotation.get("iscrowd")]
    boxes = np.array([annotation["bbox"] for annotation in annotations], np.float64).reshape(-1, 4)
    sized = np.array([annotation["bbox_mode"] == BoxMode.XYWH_ABS for annotation in annotations], bool)
    boxes[sized, 2:] += boxes[sized, :2]
    moved = sample.boxes(boxes)
    visible = (moved[:, 2:] - moved[:, :2] > 1e-2).all(1)
    classes = np.array([annotation["category_id"] for annotation in annotations], np.int64)
    instances = Instances(
        sample.pixels.shape[:2],
        gt_boxes=Boxes(torch.from_numpy(moved[visible].astype(np.float32))),
        gt_classes=torch.from_numpy(classes[visible]),
    )
    if with_masks:
        shapes = [
            _polygons(annotations[index], sample) or [sample.corners(boxes[[index]]).ravel()]
            for index in np.flatnonzero(visible)
        ]
        instances.gt_masks = PolygonMasks(shapes)
    return instances


def _polygons(annotation: Record, sample: Sample) -> list[np.ndarray]:
    """Empty where the annotation has none, and then its mask is its filled box."""
    outline = annotation.get("segmentation")
    polygons = [part for part in outline if isinstance(part, list)] if isinstance(outline, list) else []
    return [
        sample.points(np.array(polygon, float).reshape(-1, 2)).ravel()
        for polygon in polygons
        if len(polygon) >= 6 and len(polygon) % 2 == 0
    ]
