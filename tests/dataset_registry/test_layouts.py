import pytest
from detectron2.config import get_cfg
from detectron2.data import (
    DatasetCatalog,
    MetadataCatalog,
    build_detection_test_loader,
    get_detection_dataset_dicts,
)

from dataset_registry import ReadOptions, read_dataset, read_splits
from dataset_registry.builtin import BUILTIN
from dataset_registry.catalog import register_builtin_datasets
from dataset_registry.checking import ImageCheck
from dataset_registry.problems import Kind
from sparsedoc.common.errors import InputError
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import LAYOUTS, OBJECTS, OTHER_LAYOUTS, put
from tests.helpers import contents, results_of, train


def objects_of(dataset):
    (objects,) = contents(dataset).values()
    return [(name.lower(), box) for name, box in objects]


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_each_layout_is_recognised_read_and_trained_on(layout, config, tmp_path):
    layout(tmp_path / "set")
    splits = read_splits(tmp_path / "set")
    assert tuple(sorted(splits)) == LAYOUTS[layout]
    for dataset in splits.values():
        assert objects_of(dataset) == OBJECTS
        assert [*dataset.problems, *ImageCheck(dataset).problems] == []
    assert len({dataset.pages.files[0] for dataset in splits.values()}) == len(splits)
    run = train(config, tmp_path / "set", tmp_path / "run", {"SOLVER.MAX_ITER": 1})
    assert results_of(run)["val"]["source"] == (splits.get("val") or splits.get("train") or splits[""]).source


@pytest.mark.parametrize("layout", LAYOUTS | OTHER_LAYOUTS, ids=lambda layout: layout.__name__)
def test_each_layout_reads_the_same_as_a_folder_and_as_a_zip(layout, tmp_path):
    layout(tmp_path / "set")
    put(tmp_path / "set/.sparsedoc.jsonl", "{}")
    for path in (tmp_path / "set", stand_ins.zipped(layout, tmp_path / "export.zip")):
        splits = read_splits(path)
        assert tuple(sorted(splits)) == (LAYOUTS | OTHER_LAYOUTS)[layout]
        for dataset in splits.values():
            assert objects_of(dataset) == OBJECTS
            assert dataset.problems == ()
            assert dataset.source.startswith(str(path))
        assert len({dataset.pages.files[0] for dataset in splits.values()}) == len(splits)


def test_a_roboflow_export_is_not_mistaken_for_another_in_the_folder_above(tmp_path):
    for folder in (tmp_path, tmp_path / "v2"):
        stand_ins.yolo_roboflow(folder)
    settings = tmp_path / "v2/data.yaml"
    put(settings, settings.read_text() + "\nroboflow:\n  version: 2")
    assert list(read_dataset(settings, split="train").pages.files) == [
        str(tmp_path / "v2/train/images/a.png")
    ]


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("publaynet_val", "PMC1"),
        ("docbank_val", "9.tar_18.04.gz_valid"),
        ("iiit_ar_13k_test", "ar_alstom_test"),
        ("ctdar_test", ""),
    ],
)
def test_only_sets_that_name_their_documents_give_ids(downloads, name, document):
    assert list(read_dataset(name).pages.documents) == [document]


@pytest.mark.parametrize(
    ("layout", "part"),
    [
        (stand_ins.yolo_ultralytics, "data.yaml"),
        (stand_ins.yolo_ultralytics, "images/val"),
        (stand_ins.yolo_ultralytics, "labels/val"),
        (stand_ins.yolo_roboflow, "valid"),
        (stand_ins.iiit_ar_13k, "validation_xml"),
        (stand_ins.docbank_tokens, "indexed_files/500K_dev.txt"),
        (stand_ins.docbank_tokens, "DocBank_500K_txt/9.tar_18.04.gz_dev_2.txt"),
        (stand_ins.roboflow, "valid"),
    ],
)
def test_a_part_of_a_layout_reads_by_its_own_path(layout, part, tmp_path):
    layout(tmp_path)
    assert read_dataset(tmp_path / part, split="val")[0] == read_dataset(tmp_path, split="val")[0]


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    stand_ins.iiit_ar_13k(tmp_path / "IIIT-AR-13K")
    stand_ins.publaynet(tmp_path / "publaynet")
    stand_ins.docbank_coco(tmp_path)
    stand_ins.doclaynet(tmp_path / "DocLayNet_core")
    stand_ins.ctdar(tmp_path / "ICDAR2019_cTDaR_dataset_supplement")


@pytest.mark.parametrize("name", BUILTIN)
def test_built_in_datasets_are_found_as_they_unpack(downloads, name):
    dataset = read_dataset(name)
    assert objects_of(dataset) == OBJECTS[: 1 if "tables" in name else 2]
    assert dataset.classes[: len(BUILTIN[name].classes)] == BUILTIN[name].classes


def test_docbank_has_thirteen_classes_or_the_papers_seven_from_either_form(tmp_path, monkeypatch):
    for layout in (stand_ins.docbank_coco, stand_ins.docbank_tokens):
        layout(tmp_path / layout.__name__ / "DocBank")
        monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path / layout.__name__))
        assert [len(read_dataset(name).classes) for name in ("docbank_val", "docbank_paper_val")] == [13, 7]


def test_detectron2s_own_loader_reads_the_catalog(downloads):
    register_builtin_datasets()
    try:
        (record,) = get_detection_dataset_dicts("publaynet_val")
        assert (
            MetadataCatalog.get("publaynet_val").thing_classes[record["annotations"][0]["category_id"]]
            == "table"
        )
        assert (
            next(iter(build_detection_test_loader(get_cfg(), "publaynet_val", num_workers=0)))[0]["image_id"]
            == 7
        )
    finally:
        for name in BUILTIN:
            DatasetCatalog.remove(name)


def test_a_missing_dataset_says_what_to_download_and_where(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    with pytest.raises(InputError, match=f"Download PubLayNet.*{tmp_path}/publaynet/train.json"):
        read_dataset("publaynet_train")
    with pytest.raises(InputError, match="did you mean publaynet_train"):
        read_dataset("publaynet_trian")


def test_a_folder_of_splits_never_stands_in_for_one_it_lacks(tmp_path):
    stand_ins.ctdar(tmp_path)
    with pytest.raises(InputError, match="no val split"):
        read_dataset(tmp_path, split="val")
    with pytest.raises(InputError, match="several splits"):
        read_dataset(tmp_path)


def test_images_in_an_unusual_place_are_found_by_option(tmp_path):
    stand_ins.image(tmp_path / "far/away/a.png")
    path = stand_ins.coco(tmp_path / "here/set.json", "a.png", stand_ins.numbered("table", "figure"))
    assert [problem.kind for problem in read_dataset(path).problems] == [Kind.MISSING_IMAGE]
    assert read_dataset(path, ReadOptions(images=tmp_path / "far/away")).problems == ()


@pytest.mark.parametrize(
    ("path", "pages", "boxes"),
    [
        ("ctdar2019-modern/train", 600, 977),
        ("ctdar2019-modern/test", 240, 449),
        ("marmot-english", 200, 455),
        ("publaynet-samples", 20, 193),
    ],
)
def test_real_sets_have_their_published_counts(real_data, path, pages, boxes):
    dataset = read_dataset(real_data / path)
    assert (len(dataset), len(dataset.objects.labels)) == (pages, boxes)
    assert not any(problem.kind.stops_training for problem in dataset.problems)


@pytest.mark.parametrize("name", ["ctdar2019-modern", "marmot-english", "publaynet-samples", "ndl-voc"])
def test_real_sets_pass_the_checks_and_train(real_data, name, config, tmp_path):
    run = train(config, real_data / name, tmp_path, {"SOLVER.MAX_ITER": 1, "DATASETS.VAL_FRACTION": 0.02})
    assert results_of(run)["val"]["pages"] > 0
