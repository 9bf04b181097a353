import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from sparsedoc import Detector
from sparsedoc.cli import app
from sparsedoc.common.errors import InputError
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.evaluation.evaluation import Evaluation
from tests.helpers import results_of, write_coco
from tests.pipeline.pages import page_of, pixels_of, table

BOX = (10, 20, 100, 80)
NASTY = "<script>$x_1$ & co"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def truth(tmp_path):
    pages = {f"p{n}.png": [("table", BOX), (NASTY, (10, 150, 100, 80))] for n in range(20)}
    return write_coco(tmp_path / "set", pages, ("table", NASTY))


def evaluate(truth, name, content, *options):
    file = truth.parent.parent / name
    file.write_text("\n".join(map(json.dumps, content)) if name.endswith(".jsonl") else json.dumps(content))
    invoke("evaluate", "--truth", truth, "--detections", file, "--out", file.with_suffix(""), *options)
    return RunFolder(file.with_suffix(""))


def coco_results(pages):
    return [{"image_id": page + 1, "category_id": 1, "bbox": BOX, "score": 0.9} for page in range(pages)]


def lines(pages, label="Table"):
    objects = [{"label": label, "score": 0.9, "box": [5, 10, 55, 50]}]
    return [
        {"source": f"C:\\scans\\p{page}.png", "width": 100, "height": 150, "objects": objects}
        for page in range(pages)
    ]


def test_both_kinds_of_file_give_the_same_figures_and_a_self_contained_report(truth):
    first, second = evaluate(truth, "a.json", coco_results(15)), evaluate(truth, "b.jsonl", lines(15))
    assert results_of(first)["test"]["classes"]["table"]["recall"]["0.90"] == 75
    assert results_of(first)["test"]["F1"] == results_of(second)["test"]["F1"]
    assert results_of(first)["test"]["AP"] == results_of(second)["test"]["AP"]
    report = (first.path / "report.html").read_text()
    assert NASTY not in report and "&lt;script&gt;$x_1$" in report
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', report))
    assert str(truth.parent) not in report
    with pytest.raises(InputError, match="--overwrite"):
        evaluate(truth, "a.json", [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", coco_results(22), "image ids that .* does not have: 21, 22"),
        ("a.json", [coco_results(1)[0] | {"category_id": 0}], "category ids .*: 0"),
        ("a.json", [coco_results(1)[0] | {"bbox": [5, 5, -3, 2]}], "inverted"),
        ("a.json", [{"image_id": 1}], "not COCO results"),
        ("a.json", [coco_results(1)[0] | {"bbox": [0.1, 0.1, 0.5, 0.5]}], "fractions of the page"),
        ("a.json", [coco_results(1)[0] | {"score": float("nan")}], "NaN"),
        ("a.jsonl", [lines(1)[0] | {"width": 150, "height": 100}], "150×100, but it is 200×300"),
        ("a.jsonl", [*lines(2), {"source": "p3.png", "objects": [{}]}], "line 3"),
        ("a.jsonl", lines(21), r"pages that .*p20\.png"),
        ("a.jsonl", lines(1) * 2, "several entries"),
        ("a.jsonl", lines(1, "grid"), "classes that .*grid.*--map"),
    ],
)
def test_faulty_detections_are_named(truth, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        evaluate(truth, name, content)


def test_another_tools_classes_can_be_mapped_or_left_out(truth):
    assert (
        results_of(evaluate(truth, "a.jsonl", lines(20, "grid"), "--map", "grid=table"))["test"]["classes"][
            "table"
        ]["AP"]
        == 100
    )
    assert results_of(evaluate(truth, "b.jsonl", lines(20, "grid"), "--map", "grid=none"))["test"]["AP"] == 0


def test_detections_are_scored_without_images_or_pytorch(truth, tmp_path):
    (tmp_path / "none.json").write_text("[]")
    for image in truth.parent.glob("*.png"):
        image.unlink()
    script = (
        "import sys; sys.modules.update(torch=None, detectron2=None); from sparsedoc.cli import main; main()"
    )
    arguments = [
        "evaluate",
        "--truth",
        truth,
        "--detections",
        tmp_path / "none.json",
        "--out",
        tmp_path / "out",
    ]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    assert results_of(RunFolder(tmp_path / "out"))["test"]["AP"] == 0


def test_a_model_is_scored_as_training_scored_it(finished_run, pages, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)  # That run was in float32.
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    invoke("evaluate", "--truth", pages, "--model", finished_run.model, "--out", tmp_path, "--bare")
    assert results_of(RunFolder(tmp_path))["test"] == results_of(finished_run)["test"]
    assert all(
        part in (finished_run.path / "report.html").read_text() for part in ("Training loss", "After stage 2")
    )


def test_compare_marks_only_differences_beyond_chance(truth, finished_run):
    runs = [evaluate(truth, f"found{pages}.json", coco_results(pages)).path for pages in (10, 11, 20)]
    differences = [
        line for line in invoke("compare", *runs, "--resamples", 200).splitlines() if "minus" in line
    ]
    assert ["*" in line for line in differences] == [False, True]
    with pytest.raises(InputError, match="is scored on figure, table, but"):
        invoke("compare", runs[0], finished_run.path)


def test_a_whole_coco_file_goes_by_names_and_sizes_not_by_ids(truth):
    images = [{"id": 1, "file_name": "p7.png", "width": 400, "height": 600}]
    annotations = [{"image_id": 1, "category_id": 9, "bbox": [2 * value for value in BOX], "score": 0.9}]
    run = evaluate(
        truth,
        "a.json",
        {"images": images, "annotations": annotations, "categories": [{"id": 9, "name": "table"}]},
    )
    found = Evaluation.load(run.path / "detections-test.npz").raw
    assert found[7].boxes.tolist() == [[10, 20, 110, 100]]
    assert list(results_of(run)["test"]["classes"]) == ["table"]


def test_mappings_and_renamings_are_obeyed_or_refused(truth):
    dropped = evaluate(truth, "a.json", coco_results(20), "--map", f"{NASTY}=none")
    assert results_of(dropped)["test"]["AP"] == 100
    for name, content in (("b.jsonl", lines(20, "grid")), ("c.json", coco_results(20))):
        renamed = evaluate(truth, name, content, "--rename", "table=Grid", "--classes", "grid")
        assert (results_of(renamed)["test"]["AP"], len(results_of(renamed)["test"]["class_mapping"])) == (
            100,
            1,
        )
    with pytest.raises(InputError, match="tabel"):
        evaluate(truth, "d.json", coco_results(20), "--map", f"{NASTY}=tabel")


@pytest.mark.parametrize("name", ["report.html", "results.json", "detections-test.npz"])
def test_a_users_file_in_the_output_folder_is_refused_by_name(truth, tmp_path, name):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: was not written by sparsedoc"):
        evaluate(truth, "a.json", coco_results(20), "--overwrite")
    assert [(file.name, file.read_text()) for file in (tmp_path / "a").iterdir()] == [(name, "mine")]


def test_results_from_before_the_ledger_are_replaced_but_not_the_users_other_files(truth):
    folder = evaluate(truth, "a.json", coco_results(10)).path
    (folder / ".sparsedoc.jsonl").unlink()
    (folder / "detections-mine.npz").write_text("mine")
    again = evaluate(truth, "a.json", coco_results(20), "--overwrite")
    assert results_of(again)["test"]["classes"]["table"]["AP"] == 100
    assert (folder / "detections-mine.npz").read_text() == "mine"


def test_pages_that_the_file_does_not_cover_are_counted(truth, caplog):
    evaluate(truth, "a.jsonl", [line | {"objects": []} for line in lines(20)])
    assert "has nothing for" not in caplog.text
    for name, content in (("b.jsonl", lines(15)), ("c.json", coco_results(15))):
        evaluate(truth, name, content)
        assert f"{name} has nothing for 5 of the 20 pages, so their 10 objects count as missed" in caplog.text


def test_a_model_is_scored_on_what_predict_gives(tmp_path):
    pixels = pixels_of(page_of(f"#lorem(200)\n\n{table()}#lorem(100)"))
    box = next(Detector.load().predict(pixels)).objects[0].box
    stacked = [
        ("table", (box[0], box[1] + n * len(pixels), box[2] - box[0], box[3] - box[1])) for n in range(4)
    ]
    truth = write_coco(tmp_path / "set", {"long.png": stacked}, size=(pixels.shape[1], 4 * len(pixels)))
    Image.fromarray(np.vstack([pixels] * 4)).save(tmp_path / "set/long.png")
    invoke("predict", tmp_path / "set/long.png", "--out", tmp_path / "found")
    sources = {
        "file": ["--detections", tmp_path / "found/detections.jsonl"],
        "model": ["--model", "starter"],
        "bare": ["--model", "starter", "--bare"],
    }
    scores = {}
    for name, options in sources.items():
        invoke("evaluate", "--truth", truth, "--out", tmp_path / name, *options)
        scores[name] = results_of(RunFolder(tmp_path / name))["test"]["weighted_F1"]
    assert scores["model"] == scores["file"] == pytest.approx(100)
    assert scores["bare"] < 90
