"""Files that a released version wrote must keep opening. `format_1/` is such a run, on one drawn page."""

import shutil
from pathlib import Path

import pytest

from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.evaluation.evaluation import Evaluation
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
