import csv
import json
import os
import tracemalloc
from pathlib import Path

import pytest

from dataset_registry import read_dataset, read_splits
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.errors import InputError
from tests.dataset_registry.stand_ins import (
    CLASS_LABEL,
    HUB_FEATURES,
    HUB_OBJECTS,
    OBJECTS,
    image,
    parquet,
    png_bytes,
    problems_of,
    put,
)
from tests.helpers import contents

BOXES = HUB_OBJECTS["bbox"]
CARD = """---
dataset_info:
  features:
  - name: objects
    sequence:
    - name: category
      dtype:
        class_label:
          names:
            '0': figure
            '1': table
---
"""


def embedded(name="a.png"):
    return {"image": {"bytes": png_bytes(), "path": name}}


def records(key, labels):
    return [
        {"bbox": box, key: label, "segmentation": [[1.0]]} for box, label in zip(BOXES, labels, strict=True)
    ]


@pytest.mark.parametrize(
    ("columns", "features"),
    [
        ({"objects": HUB_OBJECTS}, HUB_FEATURES),
        ({"objects": HUB_OBJECTS}, {"objects": {"feature": {"category": CLASS_LABEL}, "_type": "Sequence"}}),
        ({"objects": records("category_id", [1, 0])}, {"objects": [{"category_id": CLASS_LABEL}]}),
        (
            {"annotations": {"bbox": BOXES, "category": [{"name": 1}, {"name": 0}]}},
            {"annotations": {"feature": {"category": {"name": CLASS_LABEL}}}},
        ),
        ({"bboxes": BOXES, "label": [7, 8], "category_name": ["table", "figure"]}, None),
    ],
)
def test_objects_as_lists_records_or_columns(tmp_path, columns, features):
    dataset = read_dataset(parquet(tmp_path / "a.parquet", [embedded() | columns], features))
    assert (contents(dataset), dataset.problems) == ({"a.png": OBJECTS}, ())


def test_publaynet_as_on_the_hub(tmp_path, monkeypatch):
    for split, page in (("train", 1), ("validation", 2)):
        row = embedded(f"PMC7_0000{page}.jpg") | {
            "id": 70 + page,
            "annotations": records("category_id", [4, 5]),
        }
        parquet(tmp_path / f"publaynet/data/{split}-00000-of-00001-3f1a.parquet", [row])
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    for dataset in (read_dataset("publaynet_val"), read_dataset(tmp_path, split="val")):
        assert contents(dataset) == {"PMC7_00002.jpg": OBJECTS}
        assert (dataset[0]["image_id"], list(dataset.pages.documents)) == (72, ["PMC7"])


def test_doclaynet_as_on_the_hub(tmp_path):
    facts = {"original_filename": "report.pdf", "page_hash": "ab", "page_no": 3}
    row = embedded(None) | {"bboxes": BOXES, "category_id": [9, 7], "metadata": facts}
    dataset = read_dataset(parquet(tmp_path / "test-00000-of-00001.parquet", [row]))
    assert list(contents(dataset).values()) == [[("Table", BOXES[0]), ("Picture", BOXES[1])]]
    assert (len(dataset.classes), list(dataset.pages.documents)) == (11, ["report.pdf"])


def test_shards_are_one_split_and_each_row_keeps_its_own_image(tmp_path):
    images = [png_bytes((400 + shard, 500)) for shard in range(3)]
    for shard, name in enumerate(("1.png", "1.png", "../../1.png")):
        row = {"image": {"bytes": images[shard], "path": name}, "objects": HUB_OBJECTS}
        parquet(tmp_path / f"train/000{shard}.parquet", [row], HUB_FEATURES)
    files = list(map(Path, read_dataset(tmp_path, split="train").pages.files))
    assert [file.read_bytes() for file in files] == images
    assert len({file.parent for file in files}) == 1


def test_a_replaced_file_is_unpacked_again(tmp_path):
    for name in ("a.png", "b.png"):
        path = parquet(tmp_path / "set.parquet", [embedded(name) | {"objects": HUB_OBJECTS}], HUB_FEATURES)
        assert list(contents(read_dataset(path))) == [name]


def test_images_are_not_all_held_in_memory(tmp_path):
    page = {"objects": HUB_OBJECTS, "width": 400, "height": 500}
    rows = [page | {"image": {"bytes": os.urandom(50_000), "path": f"{n}.png"}} for n in range(400)]
    path = parquet(tmp_path / "a.parquet", rows, HUB_FEATURES)
    tracemalloc.start()
    try:
        assert len(read_dataset(path)) == 400
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def as_jsonl(folder, rows):
    put(folder / "metadata.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def as_csv(folder, rows):
    with (folder / "metadata.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize(
    "write", [as_jsonl, as_csv, lambda path, rows: parquet(path / "metadata.parquet", rows)]
)
def test_an_imagefolder_with_its_card_and_splits(tmp_path, write):
    objects = {
        "train/a.png": HUB_OBJECTS,
        "train/b.png": {"bbox": [], "category": []},
        "test/a.png": HUB_OBJECTS,
    }
    for name in objects:
        image(tmp_path / name)
    write(tmp_path, [{"file_name": name, "objects": own} for name, own in objects.items()])
    unnamed = read_dataset(tmp_path, split="test")
    assert (unnamed.classes, problems_of(unnamed)) == (("1", "0"), ["UNNAMED_CLASSES"])
    put(tmp_path / "README.md", CARD)
    found = {split: contents(dataset) for split, dataset in read_splits(tmp_path).items()}
    assert found == {"train": {"a.png": OBJECTS, "b.png": []}, "test": {"a.png": OBJECTS}}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"objects": HUB_OBJECTS | {"category": [0, -1]}}, "row 1: class -1 is not among"),
        ({"objects": HUB_OBJECTS | {"category": [0]}}, "row 1: has 2 boxes"),
        ({"objects": {"bbox": BOXES}}, "row 1: has boxes but no classes"),
        ({"objects": {"xyxy": BOXES, "category": [0, 1]}}, "row 1: has no boxes"),
        ({"objects": HUB_OBJECTS | {"iscrowd": [1, 1]}}, "every box has iscrowd 1"),
        ({"caption": "a page"}, "has no column of boxes"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, columns, cause):
    path = parquet(tmp_path / "a.parquet", [embedded() | columns], HUB_FEATURES)
    with pytest.raises(InputError, match=f"a.parquet.*{cause}"):
        raise_or_warn("", read_dataset(path).problems)
