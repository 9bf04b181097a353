import os
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from dataset_registry import ReadOptions, cache, read_dataset
from dataset_registry.problems import Kind
from sparsedoc.config import load_config
from sparsedoc.data.loader import TrainingPages
from tests.dataset_registry import stand_ins
from tests.helpers import contents


@pytest.fixture(autouse=True)
def cache_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(cache, "FEWEST_PAGES", 1)
    monkeypatch.setenv("SPARSEDOC_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


def read_into_cache(path):
    time.sleep(0.05)  # Files that changed a moment ago are not cached.
    dataset = read_dataset(path, ReadOptions(outlines=True), "train")
    assert isinstance(dataset.objects.boxes.base, np.memmap)
    return dataset


def test_a_later_read_maps_the_same_content_and_writes_nothing_beside_the_data(tmp_path, monkeypatch):
    stand_ins.publaynet(tmp_path)
    files, first = set(tmp_path.rglob("*")), read_into_cache(tmp_path)
    monkeypatch.setattr("dataset_registry.reading.read_coco", None)
    assert list(read_into_cache(tmp_path)) == list(first)
    assert first[0]["annotations"][0]["segmentation"] == [[40, 50, 240, 50, 240, 150]]
    assert set(tmp_path.rglob("*")) == files


@pytest.mark.parametrize(
    ("layout", "file", "old", "new"),
    [
        (stand_ins.publaynet, "train.json", "[40, 50, 200", "[41, 50, 200"),
        (stand_ins.iiit_ar_13k, "training_xml/ar_alstom_training_123.xml", ">40<", ">41<"),
        (stand_ins.yolo_ultralytics, "data.yaml", "table", "tafel"),
        (stand_ins.yolo_ultralytics, "labels/train/a.txt", "0 0.35", "1 0.35"),
    ],
)
def test_an_edit_that_keeps_the_size_and_time_is_noticed(tmp_path, layout, file, old, new):
    layout(tmp_path)
    before, status = contents(read_into_cache(tmp_path)), (tmp_path / file).stat()
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes().replace(old.encode(), new.encode()))
    os.utime(tmp_path / file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert contents(read_into_cache(tmp_path)) != before


def test_added_pages_and_removed_images_are_noticed(tmp_path):
    stand_ins.iiit_ar_13k(tmp_path)
    read_into_cache(tmp_path)
    added = stand_ins.image(tmp_path / "training_images/new.jpg")
    stand_ins.voc(tmp_path / "training_xml/new.xml")
    assert len(read_into_cache(tmp_path)) == 2
    added.unlink()
    assert read_dataset(tmp_path, ReadOptions(outlines=True), "train").problems[0].kind == Kind.MISSING_IMAGE


def test_an_image_that_appears_in_a_likelier_folder_is_noticed(tmp_path):
    stand_ins.unlv(tmp_path)
    read_into_cache(tmp_path)
    nearer = stand_ins.image(tmp_path / "0101_003.png")
    assert list(read_into_cache(tmp_path).pages.files) == [str(nearer)]


def test_a_parquet_set_is_cached_at_its_first_read(tmp_path):
    stand_ins.hub_parquet(tmp_path)
    assert contents(read_into_cache(tmp_path)) == {"train.png": stand_ins.OBJECTS}


def test_a_damaged_or_unwritable_cache_is_done_without(tmp_path, cache_folder, monkeypatch):
    stand_ins.publaynet(tmp_path)
    expected = contents(read_into_cache(tmp_path))
    (entry,) = (file for file in cache_folder.glob("*/*") if not file.suffix)
    os.truncate(entry, entry.stat().st_size - 9)
    assert contents(read_into_cache(tmp_path)) == expected
    monkeypatch.setenv("SPARSEDOC_CACHE", str(entry))
    assert contents(read_dataset(tmp_path, split="train")) == expected


def test_eight_loader_workers_make_no_copy_of_the_annotations(tmp_path):
    stand_ins.publaynet(tmp_path)
    dataset, children = read_into_cache(tmp_path), psutil.Process().children()
    cfg = load_config("configs/custom/srcnn_tiny.yaml", ["DATALOADER.NUM_WORKERS", "8"])
    pages = TrainingPages(cfg, [dataset], dataset.classes)
    with closing(pages.batches(0)) as batches:
        assert len(next(batches)) == 4
        assert psutil.Process().children() == children
    assert pages._datasets[0].objects.boxes is dataset.objects.boxes
