import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image
from pycocotools.coco import COCO

from dataset_registry import ClassChoice, read_dataset
from sparsedoc import Detector
from sparsedoc.batch.options import PredictionJob
from sparsedoc.batch.prediction_job import predict
from sparsedoc.common.errors import InputError
from sparsedoc.evaluation.inputs.outside_detections import evaluate_file
from sparsedoc.evaluation.scoring import score
from sparsedoc.inference.loading import Machine
from sparsedoc.writers.outputs import Outputs
from tests.batch.jobs import EVERYTHING, lines_of, pages_of
from tests.cli.test_evaluate import invoke
from tests.dataset_registry import stand_ins
from tests.helpers import command, contents, edit_json, results_of
from tests.ink import inked_image, write_ink_model, write_pdf


def test_bad_files_are_reported_and_the_rest_goes_on(ink_model, tmp_path):
    whole = write_pdf(tmp_path / "in/z.PDF", 3).read_bytes()
    for name, content in {
        "cut.pdf": whole[:-300],
        "empty.pdf": b"",
        "junk.png": b"junk",
        "notes.txt": b"",
        "._z.pdf": b"",
    }.items():
        (tmp_path / "in" / name).write_bytes(content)
    done = command("predict", "in", "--model", ink_model, "--out", "out", "--pages", "2-", cwd=tmp_path)
    assert done.returncode == 1
    assert [line.split(":")[1].strip() for line in done.stderr.splitlines() if "Skipped" in line] == [
        "in/cut.pdf",
        "in/empty.pdf",
        "in/junk.png",
    ]
    first, second = lines_of(tmp_path / "out")
    assert first.pop("objects")[0]["box"] == [40, 60, 120, 100]
    assert first == {"source": "in/z.PDF", "page": 2, "width": 200, "height": 300, "unit": "pt"}
    assert second["page"] == 3


def test_files_of_one_name_do_not_collide_and_coco_opens_as_a_dataset(run, tmp_path):
    write_pdf(tmp_path / "one/a.pdf")
    write_pdf(tmp_path / "two/A.pdf", rotation=180)
    inked_image().save(tmp_path / "two/a.png")
    run(tmp_path, tmp_path / "one/a.pdf", outputs=EVERYTHING)
    out = tmp_path / "out"
    assert [len(list((out / name).iterdir())) for name in ("overlays", "crops", "images", "page")] == [3] * 4
    expected = [[("table", box)] for box in ((80, 120, 160, 80), (160, 400, 160, 80), (40, 60, 80, 40))]
    assert list(contents(read_dataset(out / "annotations.json")).values()) == expected
    assert len(COCO(out / "annotations.json").anns) == 3
    assert Image.open(out / "images/a-p0001.jpg").size == (400, 600)
    assert run(tmp_path, outputs=EVERYTHING).pages == 0  # Its own images are no input.


def test_every_real_document_goes_through(ink_model, real_data, tmp_path):
    arguments = "predict", real_data / "documents", "--model", ink_model, "--out", tmp_path
    locked = command(*arguments, "--password", "wrong")
    assert locked.returncode == 1
    assert "2206.01062_pg3.pdf: is locked, and the password is wrong" in locked.stderr
    assert command(*arguments, "--password", "1234").returncode == 0
    assert len(set(pages_of(tmp_path))) == len(pages_of(tmp_path)) == 25


def test_a_killed_job_resumes_without_repeating_or_losing_a_page(run, ink_model, tmp_path):
    file, out = write_pdf(tmp_path / "a.pdf", 250), tmp_path / "out"
    job = subprocess.Popen(
        [sys.executable, "-m", "sparsedoc", "predict", file, "--model", ink_model, "--out", out]
    )
    while job.poll() is None and not (
        (out / "detections.jsonl").exists() and (out / "detections.jsonl").stat().st_size > 2000
    ):
        time.sleep(0.005)
    job.kill()
    job.wait()
    with (out / "detections.jsonl").open("a") as lines:
        lines.write('{"source": "half a li')
    tally = run(f"{tmp_path}/./a.pdf")
    assert tally.pages and tally.earlier_pages
    assert pages_of(out) == [("a.pdf", number) for number in range(1, 251)]


def test_nothing_is_replaced_or_left_stale_unasked(run, tmp_path):
    file, out, coco = write_pdf(tmp_path / "a.pdf"), tmp_path / "out", Outputs(["coco"])
    run(file, outputs=coco)
    with pytest.raises(InputError, match="differ in thresholds"):
        run(file, outputs=coco, threshold=0.2)
    with pytest.raises(InputError, match="differ in model"):
        run(file, outputs=coco, model=write_ink_model(tmp_path / "other.onnx", short_side=100))
    assert run(write_pdf(file, 2), outputs=coco).failures == 1

    corrected = edit_json(
        out / "annotations.json", lambda content: content["annotations"].clear()
    ).read_bytes()
    with pytest.raises(InputError, match="has been edited"):
        run(write_pdf(tmp_path / "b.pdf"), outputs=coco)
    assert (out / "annotations.json").read_bytes() == corrected
    with pytest.raises(InputError, match="among what --overwrite deletes"):
        run(out / "images", overwrite=True)

    with pytest.raises(InputError, match="has been edited"):
        run(file, overwrite=True)
    (out / "annotations.json").unlink()
    (tmp_path / "empty.pdf").touch()
    with pytest.raises(InputError, match=r"empty\.pdf"):
        run(tmp_path / "empty.pdf", overwrite=True)
    assert pages_of(out)

    (out / "images" / "mine-p0001.jpg").touch()
    (out / "crops").mkdir()
    (out / "crops" / "mine.png").touch()
    with pytest.raises(InputError, match="crops: is not from sparsedoc predict"):
        run(file, outputs=EVERYTHING, overwrite=True)
    run(file, overwrite=True)
    assert {entry.name for entry in out.glob("[!.]*")} == {"crops", "images", "detections.jsonl", "job.jsonl"}
    assert [entry.name for entry in (out / "images").iterdir()] == ["mine-p0001.jpg"]
    assert pages_of(out) == [("a.pdf", 1), ("a.pdf", 2)]


def test_predicting_then_evaluating_gives_the_f1_of_training(config, pages, tmp_path):
    from tests.helpers import train

    trained = train(
        config, pages, tmp_path / "run", {"SOLVER.EPOCHS": 10, "SOLVER.BASE_LR": 0.002}, test=[str(pages)]
    )
    predict(
        PredictionJob(
            [str(pages.parent)],
            trained.model,
            tmp_path / "out",
            machine=Machine("cpu", precision="float32"),
            bare=True,
        )
    )
    command(
        "evaluate",
        "--truth",
        pages,
        "--detections",
        tmp_path / "out/detections.jsonl",
        "--out",
        tmp_path,
        check=True,
    )
    after, expected = (
        json.loads((tmp_path / "results.json").read_text())["datasets"]["test"],
        results_of(trained)["test"],
    )
    assert after["F1"] == expected["F1"]
    assert after["F1"]["0.50"] > 0


def test_predict_and_evaluate_need_no_pytorch(ink_model, finished_run, pages, tmp_path):
    def light(*arguments):
        absent = dict.fromkeys(["torch", "detectron2", "onnx", "scipy", "safetensors", "ray"])
        script = f"import sys; sys.modules.update({absent}); from sparsedoc.cli import main; main()"
        return subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path
        )

    assert light("predict", pages.parent, "--model", ink_model).returncode == 0
    assert len(lines_of(tmp_path / "out/predictions")) == 12
    assert light("evaluate", "--truth", pages, "--model", ink_model, "--out", "scores").returncode == 0
    assert "conda-forge" in light("predict", pages.parent, "--model", finished_run.model).stderr
    assert ".[ray]" in light("predict", pages.parent, "--model", ink_model, "--ray", "local").stderr


def test_a_pdfs_detections_are_scored_against_the_dataset_made_from_them(run, tmp_path):
    run(write_pdf(tmp_path / "a.pdf", 2), outputs=Outputs(["coco"]))
    out = tmp_path / "out"
    evaluation = evaluate_file(out / "detections.jsonl", str(out), None, ClassChoice(), (), None)
    assert score(evaluation)["weighted_F1"] == pytest.approx(100)


def test_a_folders_pdfs_are_found_without_their_suffix(ink_model, tmp_path):
    for name in ("report", "2104.01234v2", "a.pdf.bak"):
        write_pdf(tmp_path / name)
    (tmp_path / "LICENSE").write_text("No document")
    found = [Path(page.source).name for page in Detector.load(ink_model).predict(tmp_path)]
    assert found == ["2104.01234v2", "report"]


def test_a_file_name_that_is_not_unicode_is_scored(ink_model, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    inked_image(size=stand_ins.SIZE).save(tmp_path / f"{name}.png")
    stand_ins.voc(tmp_path / f"{name}.xml", corners=[("table", (40, 60, 120, 100))])
    invoke("predict", tmp_path / f"{name}.png", "--model", ink_model, "--out", tmp_path / "found")
    invoke(
        "evaluate",
        "--truth",
        tmp_path,
        "--detections",
        tmp_path / "found/detections.jsonl",
        "--out",
        tmp_path / "scored",
    )
    assert json.loads((tmp_path / "scored/results.json").read_text())["datasets"]["test"][
        "AP50"
    ] == pytest.approx(100)
