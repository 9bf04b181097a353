"""Files that a released version wrote must keep opening. `format_1/` is such a run, on one drawn page."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch

from dataset_registry import ClassChoice
from sparsedoc.checkpoint import model_file, weights
from sparsedoc.checkpoint.model_file import read_model_info
from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.inputs.model_detections import evaluate_model
from sparsedoc.evaluation.scoring import score
from tests.helpers import results_of, train

STORED = RunFolder(Path(__file__).with_name("format_1"))
PAGE = STORED.path / "page" / "annotations.json"


@pytest.mark.parametrize("config", [None, "configs/custom/srcnn_tiny.yaml"])
def test_a_stored_model_gives_its_stored_figures(tmp_path, config):
    settings = {"MODEL.WEIGHTS": STORED.model, "MODEL.PRECISION": "float32"}
    again = results_of(train(config, None, tmp_path, settings, eval_only=True, test=[str(PAGE)]))["test"]
    assert again["AP50"] == pytest.approx(results_of(STORED)["val"]["AP50"])
    assert again["F1"]["0.50"] > 90


def test_a_stored_checkpoint_resumes(tmp_path):
    run = RunFolder(shutil.copytree(STORED.path, tmp_path / "run"))
    train(None, PAGE, run.path, {"SOLVER.MAX_ITER": 302}, resume=True)
    assert results_of(run)["val"]["AP50"] > 90


def test_stored_detections_give_their_stored_figures():
    assert score(Evaluation.load(STORED.path / "detections-val.npz"))["AP"] == pytest.approx(
        results_of(STORED)["val"]["AP"]
    )


def test_a_stored_run_can_be_overwritten_and_its_dataset_stays(config, tmp_path):
    run = RunFolder(shutil.copytree(STORED.path, tmp_path / "run"))
    train(config, run.path / "page" / PAGE.name, run.path, {"SOLVER.MAX_ITER": 1}, overwrite=True)
    assert read_model_info(run.model).iteration == 1
    assert (run.path / "page" / PAGE.name).read_bytes() == PAGE.read_bytes()


def test_a_new_optional_field_leaves_stored_files_readable(monkeypatch):
    @dataclass(frozen=True)
    class LaterInfo(model_file.ModelInfo):
        tile_size: int = 7

    for module in (model_file, weights):
        monkeypatch.setattr(module, "ModelInfo", LaterInfo)
    for file in (STORED.model, STORED.checkpoint):
        assert weights.read_weights(str(file)).info.tile_size == 7


def test_a_field_from_a_later_release_is_passed_over(tmp_path):
    state = read_checkpoint(STORED.checkpoint)
    state["sparsedoc_model"]["tile_size"] = 7
    torch.save(state, tmp_path / "later.pth")
    assert weights.read_weights(str(tmp_path / "later.pth")).info.iteration == state["trainer"]["iteration"]


def test_a_stored_export_gives_the_stored_figures_of_its_model():
    evaluation = evaluate_model(STORED.path / "model.onnx", str(PAGE), None, ClassChoice(), (), bare=True)
    assert score(evaluation)["AP50"] == pytest.approx(results_of(STORED)["val"]["AP50"])
    assert score(evaluation)["F1"]["0.50"] > 90
