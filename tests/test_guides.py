"""Runs the guides' own commands and scripts, on stand-ins and with settings that make training short."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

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
    assert list(across["publaynet_val"]["classes"]) == ["table", "figure"]
    assert (
        len(re.findall(r"^\| (SR-CNN|Faster)", (tmp_path / "out/paper/table-11.md").read_text(), re.M)) == 12
    )


def test_from_labelled_pages_to_crops(tmp_path):
    generate(tmp_path / "export", 14, seed=7, genres={"report": 1})
    (tmp_path / "pdfs").mkdir()
    shutil.copy(starter.SAMPLE, tmp_path / "pdfs")
    assert "minus the first" in follow("own-pages", ["--minutes", 0.001])
    assert any((tmp_path / "out/found/crops").glob("sample-p0002-*-table.png"))
    assert "Drawn from the page" in (tmp_path / "out/mine/report.html").read_text(encoding="utf-8")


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
