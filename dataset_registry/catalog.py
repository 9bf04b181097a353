"""The bridge to Detectron2's `DatasetCatalog`, in both directions."""

import functools
import json
from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode

from dataset_registry.assembly import assemble
from dataset_registry.builtin import BUILTIN
from dataset_registry.dataset import Dataset
from dataset_registry.draft import Draft
from dataset_registry.problems import Kind, raise_or_warn
from dataset_registry.reading import ReadOptions, read_dataset
from dataset_registry.strings import Strings
from sparsedoc.common.errors import InputError, first_line
from sparsedoc.documents.labelled import split_reference


def register_dataset(name: str, dataset: Dataset) -> None:
    """Makes the dataset available to any Detectron2 code under `name`, replacing what was there."""
    for catalog in (DatasetCatalog, MetadataCatalog):
        catalog.pop(name, None)
    DatasetCatalog.register(name, lambda: dataset)
    MetadataCatalog.get(name).set(
        thing_classes=list(dataset.classes),
        thing_dataset_id_to_contiguous_id={own: index for index, own in enumerate(dataset.class_ids)},
        evaluator_type="coco",
    )


def register_builtin_datasets() -> None:
    """Registers the built-in names for other Detectron2 code. Each is read when it is first asked for."""
    for name, builtin in BUILTIN.items():
        if name not in DatasetCatalog:
            DatasetCatalog.register(name, functools.partial(_read_usable, name))
            MetadataCatalog.get(name).set(thing_classes=list(builtin.classes), evaluator_type="coco")


def _read_usable(name: str) -> Dataset:
    dataset = read_dataset(name, ReadOptions(outlines=True))
    raise_or_warn(dataset.source, dataset.problems)
    return dataset


def open_dataset(name: str, options: ReadOptions, split: str) -> Dataset:
    """Opens a path, a built-in dataset, or one that other code has registered with Detectron2."""
    if name not in DatasetCatalog:
        return read_dataset(name, options, split)
    try:
        records = DatasetCatalog.get(name)
    except OSError as error:
        raise InputError(f"{name}: cannot be loaded ({first_line(error)})") from error
    return records if isinstance(records, Dataset) else _from_records(name, records)


def _from_records(name: str, records: list[dict]) -> Dataset:
    classes = MetadataCatalog.get(name).get("thing_classes")
    if classes is None:
        raise InputError(f"{name}: its metadata has no thing_classes")
    draft = Draft(Path(name), class_names=list(classes), class_ids=list(range(len(classes))))
    outlines = []
    for record in records:
        file = str(record["file_name"])
        if not Path(split_reference(file)[0]).exists():
            draft.report(Kind.MISSING_IMAGE, f"{name}: the image {file} does not exist")
        page = draft.add_page(file, (record.get("width", 0), record.get("height", 0)))
        draft.page_ids[page] = record.get("image_id", page + 1)
        for annotation in record.get("annotations", []):
            corners = BoxMode.convert(list(annotation["bbox"]), annotation["bbox_mode"], BoxMode.XYXY_ABS)
            draft.add_box(page, classes[annotation["category_id"]], corners, bool(annotation.get("iscrowd")))
            polygons = annotation.get("segmentation")
            outlines.append(json.dumps(polygons, default=float) if isinstance(polygons, list) else "")
    draft.outlines = Strings.of(outlines)
    return assemble(draft)
