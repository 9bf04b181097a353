"""From one of Detectron2's dataset dicts to a model's input."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.structures import Boxes, BoxMode, Instances, PolygonMasks

from sparsedoc.data.augmentation import Sample, flip, random_crop, random_shift
from sparsedoc.data.scanning import Scanner
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import read_labelled_page
from sparsedoc.documents.resizing import fitted, fitted_size
from sparsedoc.modeling.batching import Page

Record = dict[str, Any]
_MIN_VISIBLE_SIDE = 1e-2  # In pixels. A thinner box has been cropped or shifted off the page.


class PageMapper:
    """A faster replacement for Detectron2's `DatasetMapper`, which also reads pages of PDFs and TIFFs.

    A record's optional `seed` fixes its augmentation. Records with the same `size_seed` get the same size.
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
        max_shift: int = 0,
        scanner: Scanner | None = None,
        with_masks: bool = False,
    ) -> None:
        self.is_train = is_train
        self.short_sides = short_sides
        self.long_limit = long_limit
        self.image_format = image_format
        self.flip_direction = flip_direction
        self.crop_sides = crop_sides
        self.max_shift = max_shift
        self.scanner = scanner
        self.with_masks = with_masks

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        options = cfg.INPUT
        common = {"is_train": is_train, "image_format": options.FORMAT}
        if not is_train:
            return common | {"short_sides": [options.MIN_SIZE_TEST], "long_limit": options.MAX_SIZE_TEST}
        short_sides = options.MIN_SIZE_TRAIN
        if options.MIN_SIZE_TRAIN_SAMPLING == "range":
            short_sides = range(min(short_sides), max(short_sides) + 1)
        effects = {name.lower(): value for name, value in options.SCAN.items() if name != "ENABLED"}
        return common | {
            "short_sides": short_sides,
            "long_limit": options.MAX_SIZE_TRAIN,
            "flip_direction": options.RANDOM_FLIP,
            "crop_sides": options.CROP.SIZE if options.CROP.ENABLED else None,
            "max_shift": options.RANDOM_SHIFT,
            "scanner": Scanner(**effects) if options.SCAN.ENABLED else None,
            "with_masks": cfg.MODEL.MASK_ON,
        }

    def __call__(self, record: Record) -> Page:
        """Reads the record's page, and in training augments it together with its annotations."""
        labelled_size = Size(record["width"], record["height"])
        picture = read_labelled_page(str(record["file_name"]), labelled_size, max(self.short_sides))
        page = {key: value for key, value in record.items() if key != "annotations"}
        if self.is_train:
            sample = self._augment(Sample.from_picture(picture), record)
            annotations = record.get("annotations", [])
            objects = [annotation for annotation in annotations if not annotation.get("iscrowd")]
            crowds = [annotation for annotation in annotations if annotation.get("iscrowd")]
            page["instances"] = _instances(objects, sample, self.with_masks)
            if crowds:
                page["crowd_boxes"] = _instances(crowds, sample, with_masks=False).gt_boxes.tensor
            pixels = sample.pixels
        else:
            pixels = fitted(picture, self.short_sides[0], self.long_limit)
        if self.image_format != "RGB":
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        # This is Detectron2's axis order, but channels stay last in memory, as the model wants them.
        page["image"] = torch.from_numpy(pixels).permute(2, 0, 1)
        return page

    def _augment(self, sample: Sample, record: Record) -> Sample:
        random = np.random.default_rng(record.get("seed"))
        size_random = np.random.default_rng(record["size_seed"]) if "size_seed" in record else random
        scanner = None
        if self.scanner is not None and random.random() < self.scanner.share:
            scanner = self.scanner
            sample = scanner.before_resizing(sample, random)
        if self.crop_sides is not None and random.random() < 0.5:
            sample = random_crop(sample, self.crop_sides, random)
        short_side = int(size_random.choice(self.short_sides))
        sample = sample.resized(fitted_size(sample.size, short_side, self.long_limit))
        if self.flip_direction != "none" and random.random() < 0.5:
            sample = flip(sample, self.flip_direction)
        if self.max_shift and random.random() < 0.5:
            sample = random_shift(sample, self.max_shift, random)
        if scanner is not None:
            sample = scanner.after_resizing(sample, random)
        return sample


def _instances(annotations: Sequence[Record], sample: Sample, with_masks: bool) -> Instances:
    """Returns the annotations that are still visible, in the sample's pixels."""
    boxes = np.array([annotation["bbox"] for annotation in annotations], np.float64).reshape(-1, 4)
    is_xywh = np.array([annotation["bbox_mode"] == BoxMode.XYWH_ABS for annotation in annotations], bool)
    boxes[is_xywh, 2:] += boxes[is_xywh, :2]
    moved = sample.boxes(boxes)
    visible = (moved[:, 2:] - moved[:, :2] > _MIN_VISIBLE_SIDE).all(1)
    classes = np.array([annotation["category_id"] for annotation in annotations], np.int64)
    instances = Instances(
        sample.pixels.shape[:2],
        gt_boxes=Boxes(torch.from_numpy(moved[visible].astype(np.float32))),
        gt_classes=torch.from_numpy(classes[visible]),
    )
    if with_masks:
        masks = []
        for index in np.flatnonzero(visible).tolist():
            polygons = _polygons(annotations[index], sample)
            if not polygons:  # The mask is then the filled box.
                polygons = [sample.corners(boxes[[index]]).ravel()]
            masks.append(polygons)
        instances.gt_masks = PolygonMasks(masks)
    return instances


def _polygons(annotation: Record, sample: Sample) -> list[np.ndarray]:
    """Returns the annotation's valid polygons, each as x, y, x, y and so on in the sample's pixels."""
    segmentation = annotation.get("segmentation")
    if not isinstance(segmentation, list):
        return []
    return [
        sample.points(np.array(polygon, float).reshape(-1, 2)).ravel()
        for polygon in segmentation
        if isinstance(polygon, list) and len(polygon) >= 6 and len(polygon) % 2 == 0
    ]
