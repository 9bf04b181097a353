"""Runs the guides' own commands and scripts, on stand-ins and with settings that make training short."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dataset_registry import read_dataset
from sparsedoc import Detector, starter
from sparsedoc.studies import runner
from sparsedoc.synthetic.writing import generate
from tests.cli.test_evaluate import invoke
from tests.dataset_registry import stand_ins
from tests.helpers import ROOT, as_overrides
from tests.modeling.test_architectures import NARROWER


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DETECTRON2_DATASETS", raising=False)


def guide(name):
    return (ROOT / "docs/guides" / f"{name}.md").read_text(encoding="utf-8")


def commands_in(text):
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace("\\\n", "").splitlines()
    return [shlex.split(line.replace("python train_net.py", "sparsedoc train"))[1:] for line in lines]


def follow(name, shortening):
    return "".join(
        invoke(*words, *(shortening if words[0] in ("train", "reproduce") else ()))
        for words in commands_in(guide(name))
    )


def test_from_the_archives_to_the_papers_tables(tmp_path, monkeypatch):
    def in_this_process(command):  # Eighteen processes would take minutes to start.
        invoke(*command[3:])
        return SimpleNamespace(wait=lambda: 0, send_signal=None)

    monkeypatch.setattr(runner, "subprocess", SimpleNamespace(Popen=in_this_process))
    stand_ins.iiit_ar_13k(tmp_path / "datasets/iiit_ar_13k")
    stand_ins.publaynet(tmp_path / "datasets/publaynet")
    stand_ins.docbank_coco(tmp_path / "datasets/docbank")
    follow("paper", as_overrides(NARROWER))
    assert "iiit_ar_13k_test" in json.loads((tmp_path / "out/srcnn_r50/results.json").read_text())["datasets"]
    across = json.loads((tmp_path / "out/on-publaynet/results.json").read_text())["datasets"]
    assert list(across["test"]["classes"]) == ["table", "figure"]
    assert (
        len(re.findall(r"^\| (SR-CNN|Faster)", (tmp_path / "out/paper/table-11.md").read_text(), re.M)) == 12
    )


def generated_pages(folder):
    """Returns the content of a COCO file, and its annotations by their image's id."""
    coco = json.loads(generate(folder, 14, seed=7, genres={"report": 1}).read_text())
    by_image = {image["id"]: [] for image in coco["images"]}
    for annotation in coco["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    return coco, by_image


def write_label_studio_export(source, export):
    """Writes the tool's JSON export beside the uploaded images. Only tables are labelled."""
    coco, annotations = generated_pages(source)
    export.mkdir()
    tasks = []
    for image in coco["images"]:
        name = f"{image['id'] * 0x1234567:08x}-{Path(image['file_name']).name}"
        shutil.copy(source / image["file_name"], export / name)
        size = {"original_width": image["width"], "original_height": image["height"]}
        results = []
        for annotation in annotations[image["id"]]:
            percents = 100 * np.array(annotation["bbox"]) / ([image["width"], image["height"]] * 2)
            value = dict(zip(("x", "y", "width", "height"), percents.tolist(), strict=True))
            value |= {"rotation": 0, "rectanglelabels": ["Table"]}
            if annotation["category_id"] == 1:
                results.append({"type": "rectanglelabels", "to_name": "image", "value": value, **size})
        data = {"image": f"/data/upload/1/{name}"}
        tasks.append({"id": image["id"], "data": data, "annotations": [{"result": results}]})
    (export / "project-1-at-2025-01-01-10-00-0a1b2c3d.json").write_text(json.dumps(tasks))


def write_roboflow_export(source, export):
    """Writes a folder for each split, with renamed images and a category that only groups the others."""
    coco, annotations = generated_pages(source)
    categories = [{"id": 0, "name": "page-objects", "supercategory": "none"}]
    categories += [category | {"supercategory": "page-objects"} for category in coco["categories"]]
    documents = list(dict.fromkeys(image["doc_name"] for image in coco["images"]))
    for split, names in {"valid": documents[:2], "test": documents[2:4], "train": documents[4:]}.items():
        (export / split).mkdir(parents=True)
        images = []
        boxes = []
        for image in coco["images"]:
            if image["doc_name"] in names:
                name = f"{Path(image['file_name']).stem}_jpg.rf.{image['id']:032x}.jpg"
                shutil.copy(source / image["file_name"], export / split / name)
                images.append({key: image[key] for key in ("id", "width", "height")} | {"file_name": name})
                boxes += annotations[image["id"]]
        content = {"categories": categories, "images": images, "annotations": boxes}
        (export / split / "_annotations.coco.json").write_text(json.dumps(content))


def test_from_a_label_studio_export_to_crops(tmp_path):
    write_label_studio_export(tmp_path / "source", tmp_path / "export")
    (tmp_path / "pdfs").mkdir()
    shutil.copy(starter.SAMPLE, tmp_path / "pdfs")
    assert "minus the first" in follow("own-pages", ["--minutes", 0.001])
    assert any((tmp_path / "out/found/crops").glob("sample-p0002-*-Table.png"))
    assert any((tmp_path / "out/found/crops").glob("sample-*-figure.png"))  # The export labels none.
    assert "Drawn from the page" in (tmp_path / "out/mine/report.html").read_text(encoding="utf-8")


def test_an_export_that_is_already_split_needs_no_step_2(tmp_path):
    write_roboflow_export(tmp_path / "source", tmp_path / "export")
    check, split, train, evaluate, *_ = commands_in(guide("own-pages"))
    invoke(*check)
    for words in ([*train, "--minutes", 0.001], evaluate):
        invoke(*("export" if word == "pages" else word for word in words))
    invoke(*split)

    results = json.loads((tmp_path / "out/mine/results.json").read_text())["datasets"]
    for name, folder in {"val": "valid", "test": "test"}.items():
        images = sorted(file.name for file in (tmp_path / "export" / folder).glob("*.jpg"))
        assert results[name]["pages"] == len(images)
        assert sorted(Path(file).name for file in read_dataset(f"pages/{name}.json").pages.files) == images
    assert results["test"]["classes"]["table"]["AP50"] > 80


def test_in_a_detectron2_script(pages, tmp_path):
    invoke("data", "split", pages, "--out", "pages", "--val", 0.2)
    shutil.copy(starter.SAMPLE, "report.pdf")
    next(Detector.load().predict("report.pdf")).image().save("page.png")
    text, printed = guide("detectron2"), ""
    for name, script in re.findall(r"as\s`(\w+\.py)`:\s+```python\n(.*?)```", text, re.S):
        (tmp_path / name).write_text(script)
    for words in commands_in(text):
        shortening = [] if "predict" in words else ["SOLVER.MAX_ITER", "2", "INPUT.MIN_SIZE_TRAIN", "160"]
        done = subprocess.run([sys.executable, *words, *shortening], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    assert "Average Precision" in printed
    assert "pred_boxes" in printed
    assert "Found: table" in printed
    assert len((tmp_path / "out/found/detections.jsonl").read_text().splitlines()) == 3
