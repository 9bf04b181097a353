import json
from pathlib import Path

import pytest

from dataset_registry import ReadOptions, read_dataset
from dataset_registry.problems import Kind, by_kind
from dataset_registry.report import list_problems
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import OBJECTS, image, problems_of, put
from tests.helpers import contents


def coco_naming(path, names):
    images = [{"id": n, "file_name": name, "width": 400, "height": 500} for n, name in enumerate(names)]
    annotations = [{"image_id": 0, "category_id": 1, "bbox": [9, 9, 90, 90]}]
    content = {"images": images, "annotations": annotations, "categories": stand_ins.numbered("table")}
    return put(path, json.dumps(content))


def csv_naming(path, names):
    return put(path.with_suffix(".csv"), "".join(f"{name},9,9,90,90,table\n" for name in names))


def found_files(dataset, folder):
    """Each page's image, relative to the folder, or None if it does not exist."""
    paths = map(Path, dataset.pages.files)
    return [str(path.relative_to(folder)) if path.exists() else None for path in paths]


@pytest.mark.parametrize("write", [coco_naming, csv_naming])
@pytest.mark.parametrize(
    ("on_disk", "expected"),
    [
        (["docA/p1.png", "p1.png"], {"docA/p1.png": "docA/p1.png", "docB/p1.png": None}),
        (["docA/p2.png", "p1.png"], {"C:\\set\\docB\\p1.png": None, "C:\\set\\docA\\p2.png": "docA/p2.png"}),
        (["docB/p2.png", "images/p1.png"], {"docB/p1.png": None}),
        (["p1.png"], {"docB/p1.png": None, "p1.png": "p1.png"}),
        (["p1.png"], {"/x/docA/p1.png": None, "/x/docB/p1.png": None}),
        (["p1.png"], {"p1.jpg": None, "p1.png": "p1.png"}),
        (["val/p2.png", "p1.png"], {"p1.png": None, "p2.png": "val/p2.png"}),
        (["bbbbbbbb-p1.png"], {"aaaaaaaa-p1.png": None}),
        (["p1.png"], {"aaaaaaaa-p1.png": None, "bbbbbbbb-p1.png": None}),
        (["scan.png"], {"20240131-scan.png": None}),
    ],
)
def test_a_namesake_never_takes_a_missing_images_labels(tmp_path, write, on_disk, expected):
    for name in on_disk:
        image(tmp_path / name)
    dataset = read_dataset(write(tmp_path / "val.json", expected))
    assert found_files(dataset, tmp_path) == list(expected.values())
    assert problems_of(dataset) == ["MISSING_IMAGE"] * list(expected.values()).count(None)


def test_the_paths_of_other_machines_and_of_label_studio_are_followed(tmp_path):
    expected = {
        "/home/someone/set/docA/p1.png": "docA/p1.png",
        "/home/someone/set/docB/p1.png": "docB/p1.png",
        "D:\\scans\\b.PNG": "images/b.png",
        "r%C3%A9sum%C3%A9.png": "résumé.png",
        "100%25.png": "100%25.png",
        "/data/local-files/?d=scans%5Cc.png": "images/c.png",
        "https://example.com/x/d%20e.png?Signature=a/b.c": "d e.png",
        "/data/upload/3/0a1b2c3d-my_scan_2.png": "my scan (2).png",
        "../x/9f8e7d6c__0a1b2c3d-f.png": "f.png",
        "/data/upload/3/0a1b2c3d-g.png": "images/9f8e7d6c__0a1b2c3d-g.png",
    }
    for name in expected.values():
        image(tmp_path / name)
    dataset = read_dataset(coco_naming(tmp_path / "set.json", expected))
    assert found_files(dataset, tmp_path) == list(expected.values())
    assert dataset.problems == ()


def test_an_xml_file_does_not_take_the_image_of_another(tmp_path):
    image(tmp_path / "b.png")
    stand_ins.voc(tmp_path / "a.xml", "b.png")
    stand_ins.voc(tmp_path / "b.xml", "b.png")
    assert found_files(read_dataset(tmp_path), tmp_path) == [None, "b.png"]


def test_a_given_folder_is_matched_subfolder_by_subfolder(tmp_path):
    for name in ("scans/docA/p1.png", "scans/p1.png"):
        image(tmp_path / name)
    for name in ("set/docA/p1.xml", "set/docB/p1.xml"):
        stand_ins.voc(tmp_path / name, "p1.png")
    dataset = read_dataset(tmp_path / "set", ReadOptions(tmp_path / "scans"))
    assert found_files(dataset, tmp_path) == ["scans/docA/p1.png", None]


@pytest.mark.parametrize(
    "label", ["r%C3%A9sum%C3%A9 1", "0a1b2c3d-résumé_1", "0a1b2c3d__r%C3%A9sum%C3%A9%201"]
)
def test_a_respelled_yolo_label_file_finds_its_image(tmp_path, label):
    put(tmp_path / "classes.txt", "table\nfigure")
    image(tmp_path / "images/résumé 1.png")
    stand_ins.yolo(tmp_path / f"labels/{label}.txt")
    assert contents(read_dataset(tmp_path)) == {"résumé 1.png": OBJECTS}


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (stand_ins.voc, "docA/1.xml"),
        (stand_ins.icdar, "docA/1.xml"),
        (stand_ins.labelme_file, "docA/1.json"),
        (lambda path: put(path, stand_ins.token_rows([("a", (1, 1, 99, 99), "table")])), "docA/1.txt"),
    ],
)
def test_images_without_an_annotation_file_are_named(tmp_path, write, name):
    write(tmp_path / name)
    image(tmp_path / "docA/1.png")
    left_out = [str(image(tmp_path / other)) for other in ("docA/2.png", "docB/1.png", "docB/more/1.png")]
    assert by_kind(read_dataset(tmp_path).problems) == {Kind.UNANNOTATED_IMAGE: left_out}


def test_the_images_of_other_splits_are_not_called_unannotated(tmp_path):
    stand_ins.pascal_voc(tmp_path)
    left_out = str(image(tmp_path / "JPEGImages/later/extra.jpg"))
    assert read_dataset(tmp_path, split="train").problems == ((Kind.UNANNOTATED_IMAGE, left_out),)


def test_a_thousand_missing_images_are_a_count_and_a_few_names(tmp_path):
    dataset = read_dataset(coco_naming(tmp_path / "set.json", [f"{n}.png" for n in range(1000)]))
    heading, *examples, rest = list_problems(dataset.problems).splitlines()
    assert (heading, len(examples), rest) == ("Error: missing image (1,000)", 5, "  and 995 more")
    assert "image 0.png" in examples[0]
