import itertools

import numpy as np
import pytest
from PIL import Image

from dataset_registry import read_dataset
from sparsedoc.config import load_config
from sparsedoc.data.loader import TrainingPages
from sparsedoc.data.mapper import PageMapper
from sparsedoc.data.sampler import BatchOrder
from tests.helpers import as_overrides, write_coco


def test_an_epoch_holds_every_page_and_keeps_groups_together():
    groups = np.arange(30) < 9
    order = BatchOrder(groups, batch_size=4, seed=0)
    first, second = ([order[step] for step in range(start, start + 8)] for start in (0, 8))
    assert set(itertools.chain(*first)) == set(itertools.chain(*second)) == set(range(30))
    assert first != second
    assert sum(len(set(groups[batch])) > 1 for batch in first) <= 1
    assert BatchOrder(groups, batch_size=4, seed=0)[11] == second[3]


@pytest.mark.parametrize("stored_scale", [1, 2])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"INPUT.RANDOM_FLIP": "vertical"},
        {"INPUT.RANDOM_SHIFT": 32},
        {"INPUT.CROP.ENABLED": True, "INPUT.CROP.TYPE": "absolute_range", "INPUT.CROP.SIZE": [384, 600]},
    ],
    ids=["flip", "vertical flip", "shift", "crop"],
)
def test_boxes_stay_on_their_objects(tmp_path, settings, stored_scale):
    dataset = read_dataset(write_coco(tmp_path, {"a.png": [("table", (30, 110, 90, 70))]}))
    pixels = np.full((300, 200), 255, np.uint8)
    pixels[110:180, 30:120] = 0
    Image.fromarray(pixels.repeat(stored_scale, 0).repeat(stored_scale, 1)).save(tmp_path / "a.png")
    mapper = PageMapper(load_config("configs/base/srcnn.yaml", as_overrides(settings)), is_train=True)
    seen = set()
    for seed in range(12):
        page = mapper(dataset[0] | {"seed": seed})
        rows, columns = np.nonzero(page["image"][1].numpy() < 128)
        (box,) = page["instances"].gt_boxes.tensor.tolist()
        assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2.5)
        seen.add(tuple(box))
    assert len(seen) > 6


def test_a_page_that_cannot_be_read_is_named_and_replaced(config, tmp_path, caplog):
    dataset = read_dataset(write_coco(tmp_path, {f"{n}.png": [] for n in range(4)}))
    (tmp_path / "2.png").write_bytes(b"")
    batch = next(TrainingPages(load_config(config), [dataset], dataset.classes).batches(0))
    assert sorted(page["file_name"][-5] for page in batch) == ["0", "1", "3", "3"]
    assert "2.png: not an image" in caplog.text


def test_datasets_with_different_classes_train_together(config, tmp_path):
    tables = read_dataset(write_coco(tmp_path / "t", {"t.png": [("Table", (5, 5, 50, 50))]}, ("Table",)))
    logos = read_dataset(write_coco(tmp_path / "l", {"l.png": [("logo", (5, 5, 50, 50))]}, ("table", "logo")))
    batch = next(TrainingPages(load_config(config), [tables, logos], ["logo", "table"]).batches(0))
    found = {
        page["file_name"][-5]: (page["instances"].gt_classes.tolist(), page["unlabelled_classes"])
        for page in batch
    }
    assert found == {"t": ([1], [0]), "l": ([0], [])}


@pytest.mark.parametrize("effect", ["SKEW", "MARGINS", "BLUR", "NOISE", "JPEG", "BINARISE"])
def test_each_scanning_effect_changes_the_page_and_keeps_the_box_on_its_object(tmp_path, effect):
    dataset = read_dataset(write_coco(tmp_path, {"a.png": [("table", (30, 110, 90, 70))]}))
    page = Image.new("RGB", (200, 300), "white")
    page.paste("red", (30, 110, 120, 180))
    page.save(tmp_path / "a.png")
    chances = {
        f"INPUT.SCAN.{name}": int(name in (effect, "SHARE"))
        for name in load_config(None).INPUT.SCAN
        if name != "ENABLED"
    }
    fixed = {"INPUT.MIN_SIZE_TRAIN": 400, "INPUT.RANDOM_FLIP": "none"}
    plain, scanned = (
        PageMapper(
            load_config("configs/base/srcnn.yaml", as_overrides(fixed | chances | {"INPUT.SCAN.ENABLED": on}))
        )
        for on in (False, True)
    )
    for seed in range(4):
        page = scanned(dataset[0] | {"seed": seed})
        assert not page["image"].equal(plain(dataset[0])["image"])
        red, green, _ = page["image"].numpy().astype(int)
        rows, columns = np.nonzero(green < 128 if effect == "BINARISE" else red - green > 128)
        box = page["instances"].gt_boxes.tensor[0].tolist()
        assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.5)


def test_masks_come_from_polygons_or_filled_boxes(tmp_path):
    record = read_dataset(
        write_coco(tmp_path, {"a.png": [("table", (0, 0, 100, 50)), ("table", (0, 100, 100, 50))]})
    )[0]
    record["annotations"][0]["segmentation"] = [[0, 0, 100, 0, 100, 50]]
    mapper = PageMapper(
        load_config("configs/base/srcnn.yaml", ["MODEL.MASK_ON", "True", "INPUT.MIN_SIZE_TRAIN", "400"])
    )
    assert mapper(record)["instances"].gt_masks.area().tolist() == [10_000, 20_000]


def test_a_repeated_dataset_comes_that_often_in_an_epoch(config, tmp_path):
    datasets = [read_dataset(write_coco(tmp_path / name, {f"{name}.png": []})) for name in "ab"]
    batch = next(
        TrainingPages(load_config(config, ["DATASETS.REPEATS", "[1, 3]"]), datasets, ["table"]).batches(0)
    )
    assert sorted(page["file_name"][-5] for page in batch) == ["a", "b", "b", "b"]


def test_a_crowd_is_no_object_and_its_box_moves_with_the_page(tmp_path):
    box = ("table", (30, 110, 90, 70))
    record = read_dataset(write_coco(tmp_path, {"a.png": [box, ("table", (5, 5, 50, 50))]}))[0]
    mapper = PageMapper(load_config("configs/base/srcnn.yaml"))
    for seed in range(4):
        record["annotations"][0]["iscrowd"] = 0
        plain = mapper(record | {"seed": seed})
        record["annotations"][0]["iscrowd"] = 1
        page = mapper(record | {"seed": seed})
        assert "crowd_boxes" not in plain
        assert page["crowd_boxes"].equal(plain["instances"].gt_boxes.tensor[:1])
        assert page["instances"].gt_boxes.tensor.equal(plain["instances"].gt_boxes.tensor[1:])


@pytest.mark.parametrize("name", ["a.pdf", "a.tif"])
def test_a_later_page_of_a_file_is_read_and_its_box_lies_on_its_object(tmp_path, name):
    first = Image.new("RGB", (200, 300), "white")
    second = first.copy()
    second.paste("black", (30, 110, 120, 180))
    first.save(tmp_path / name, save_all=True, append_images=[second])
    annotation = {"bbox": [30, 110, 90, 70], "bbox_mode": 1, "category_id": 0}
    record = {"file_name": f"{tmp_path / name}#page=2", "width": 200, "height": 300, "seed": 0}
    page = PageMapper(load_config("configs/base/srcnn.yaml"))(record | {"annotations": [annotation]})
    rows, columns = np.nonzero(page["image"][1].numpy() < 128)
    (box,) = page["instances"].gt_boxes.tensor.tolist()
    assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2.5)
