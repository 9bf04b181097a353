"""Annotation files in, COCO-format catalogs out. Only `dataset_registry.catalog` needs Detectron2."""

from dataset_registry.class_choice import ClassChoice
from dataset_registry.dataset import Dataset
from dataset_registry.reading import ReadOptions, read_dataset, read_splits

__all__ = ["ClassChoice", "Dataset", "ReadOptions", "read_dataset", "read_splits"]
