"""cTDaR's training pages, divided as they were for the shipped models."""

from pathlib import Path

from dataset_registry import Dataset, read_dataset
from dataset_registry.writing import write_coco
from sparsedoc.engine.validation_split import split_as_version_1

VALIDATION_PAGES = 60


def ctdar_split(folder: Path) -> list[Dataset]:
    """Returns the pages that the shipped models were trained on, and those that they were validated on."""
    return split_as_version_1(read_dataset(folder), VALIDATION_PAGES)


def write_ctdar_split(folder: Path, out: Path) -> tuple[Path, Path]:
    """Returns COCO files of those training and validation pages, and writes them if they are absent."""
    train = out / "ctdar-train.json"
    val = out / "ctdar-val.json"
    if not val.exists():
        training_pages, validation_pages = ctdar_split(folder)
        write_coco(training_pages, train)
        write_coco(validation_pages, val)
    return train, val
