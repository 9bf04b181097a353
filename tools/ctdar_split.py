"""cTDaR's training pages, divided as they were for the shipped models."""

from pathlib import Path

from dataset_registry import Dataset, read_dataset
from sparsedoc.engine.validation_split import split_as_version_1

VALIDATION_PAGES = 60


def ctdar_split(folder: Path) -> list[Dataset]:
    """Returns the pages that the shipped models were trained on, and those that they were validated on."""
    return split_as_version_1(read_dataset(folder), VALIDATION_PAGES)
