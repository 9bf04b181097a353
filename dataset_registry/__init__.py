"""Annotation files in, COCO-format catalogs out. Only `dataset_registry.catalog` needs Detectron2."""

from dataset_registry.dataset import Dataset
from dataset_registry.reading import ReadOptions, read_dataset

__all__ = ["Dataset", "ReadOptions", "read_dataset"]
