import json
import logging
import shutil

import pytest
import torch
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.data.datasets import register_coco_instances
from safetensors.torch import load_file

from benchmarks.drawn_pages import write_drawn_pages
from sparsedoc.checkpoint.model_file import read_model_info
from sparsedoc.common.errors import InputError
from sparsedoc.config import load_config
from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.datasets import training_data
from sparsedoc.engine.run_folder import RunFolder
from tests.dataset_registry import stand_ins
from tests.helpers import results_of, train, write_coco


def steps_done(folder):
    return read_checkpoint(folder.checkpoint)["trainer"]["iteration"]


def files_in(folder):
    return {
        file.name: file.read_bytes()
        for file in folder.path.iterdir()
        if file.is_file() and file != folder.log and not file.name.startswith(".")
    }


@pytest.fixture
def copied_run(finished_run, tmp_path):
    return RunFolder(shutil.copytree(finished_run.path, tmp_path / "run"))


def test_a_run_leaves_a_model_results_and_logs(finished_run):
    info, results = read_model_info(finished_run.model), results_of(finished_run)
    assert info.classes == ["table", "figure"]
    assert len(info.thresholds) == 2
    assert str(finished_run.path.parent) not in json.dumps(info.settings)
    assert results.keys() == {"val", "test"}
    assert results["test"]["pages"] == 12
    assert results["val"]["pages"] == 1
    assert list(results["test"]["classes"]["table"]["F1"]) == [f"0.{iou}" for iou in range(50, 100, 5)]
    assert any(finished_run.path.glob("events.out.tfevents.*"))
    assert "validation/AP" in finished_run.metrics.read_text()
    assert steps_done(finished_run) == 6  # Two epochs of eleven pages, four at a time.
    assert len(DatasetCatalog.get("sparsedoc/train")) > 0


def test_one_page_is_overfitted_and_the_model_file_alone_gives_the_same_figures(config, tmp_path):
    page = write_drawn_pages(tmp_path, 1, seed=5, size=(153, 198))
    settings = {
        "SOLVER.IMS_PER_BATCH": 1,
        "SOLVER.EPOCHS": 250,
        "SOLVER.BASE_LR": 0.002,
        "INPUT.RANDOM_FLIP": "none",
    }
    run = train(config, page, tmp_path / "run", settings | {"TEST.MAX_VALIDATIONS": 2}, test=[str(page)])
    assert results_of(run)["test"]["AP50"] > 90
    assert results_of(run)["test"]["F1"]["0.50"] > 90
    again = train(
        None,
        None,
        tmp_path / "again",
        {"MODEL.WEIGHTS": run.model, "MODEL.PRECISION": "float32"},
        eval_only=True,
        test=[str(page)],
    )
    assert results_of(again)["test"] == results_of(run)["test"]


def test_evaluation_uses_the_models_classes_and_spares_the_runs_results(copied_run, pages):
    before = files_in(copied_run)
    settings = {"MODEL.SparseRCNN.NUM_CLASSES": 80, "MODEL.PRECISION": "float32"}
    train("configs/custom/srcnn_r50.yaml", None, copied_run.path, settings, eval_only=True, test=[str(pages)])
    assert files_in(copied_run) == before
    assert results_of(RunFolder(copied_run.path / "eval-1"))["test"] == results_of(copied_run)["test"]


def test_the_same_seed_gives_the_same_model_and_another_does_not(finished_run, config, pages, tmp_path):
    first = load_file(finished_run.model)
    torch.testing.assert_close(
        load_file(train(config, pages, tmp_path / "same").model), first, atol=0, rtol=0
    )
    other = load_file(train(config, pages, tmp_path / "other", {"SEED": 1}).model)
    assert not torch.equal(other["init_proposal_features.weight"], first["init_proposal_features.weight"])


def test_a_second_run_overwrites_nothing_unasked(copied_run, config, pages):
    before = files_in(copied_run)
    with pytest.raises(InputError, match=r"already holds.*--resume.*--overwrite"):
        train(config, pages, copied_run.path)
    with pytest.raises(InputError, match="no such weights file"):
        train(config, pages, copied_run.path, {"MODEL.WEIGHTS": "absent.pth"}, overwrite=True)
    assert files_in(copied_run) == before
    assert steps_done(train(config, pages, copied_run.path, {"SOLVER.MAX_ITER": 2}, overwrite=True)) == 2


def test_two_runs_cannot_share_a_folder(config, pages, tmp_path):
    with RunFolder(tmp_path).held(), pytest.raises(InputError, match="another run"):
        train(config, pages, tmp_path)


def test_a_finished_run_goes_on_with_more_epochs_on_the_new_schedule(copied_run, config, pages):
    train(config, pages, copied_run.path, {"SOLVER.EPOCHS": 4}, resume=True)
    assert steps_done(copied_run) == 12
    rates = {
        line["iteration"]: line["lr"] for line in map(json.loads, copied_run.metrics.read_text().splitlines())
    }
    assert rates[8] == pytest.approx(0.0006 / 4)  # The cosine at 8 of 12 steps.


def test_resuming_needs_only_the_folder_and_refuses_another_batch_size(copied_run):
    assert steps_done(train(None, None, copied_run.path, {"SOLVER.EPOCHS": 3}, resume=True)) == 9
    with pytest.raises(InputError, match="IMS_PER_BATCH changed from 4 to 2"):
        train(None, None, copied_run.path, {"SOLVER.IMS_PER_BATCH": 2}, resume=True)


def test_divergence_stops_the_run_and_spares_the_checkpoint(copied_run, config, pages):
    before = copied_run.checkpoint.read_bytes(), copied_run.model.read_bytes()
    settings = {"SOLVER.EPOCHS": 30, "SOLVER.BASE_LR": 0.01, "TEST.EVAL_PERIOD": 1000}
    with pytest.raises(InputError, match=r"0\.01.*divergence"):
        train(config, pages, copied_run.path, settings, resume=True)
    assert (copied_run.checkpoint.read_bytes(), copied_run.model.read_bytes()) == before


def test_a_loss_that_blows_up_stops_the_run_before_it_is_saved(config, pages, tmp_path):
    train(config, pages, tmp_path, {"SOLVER.OPTIMIZER": "SGD", "SOLVER.MAX_ITER": 1})
    settings = {"SOLVER.OPTIMIZER": "SGD", "SOLVER.BASE_LR": 1000, "SOLVER.CLIP_GRADIENTS.ENABLED": False}
    with pytest.raises(InputError, match=r"diverged at step \d"):
        train(config, pages, tmp_path, settings, resume=True)
    assert steps_done(RunFolder(tmp_path)) == 1


def test_stops_early_when_validation_stalls(config, pages, tmp_path):
    run = train(config, pages, tmp_path, {"SOLVER.BASE_LR": 0, "SOLVER.EPOCHS": 9, "SOLVER.PATIENCE": 2})
    assert steps_done(run) == 9
    assert run.results.exists()


def test_a_time_budget_takes_the_place_of_epochs(config, pages, tmp_path):
    run = train(config, pages, tmp_path, {"SOLVER.EPOCHS": 1e6}, minutes=0.01)
    assert read_checkpoint(run.checkpoint)["trainer"]["elapsed"] >= 0.6


def test_says_before_training_that_a_page_has_too_many_objects(config, tmp_path, caplog):
    crowded = write_coco(tmp_path, {"full.png": [("table", (10 * n, 10, 8, 50)) for n in range(14)]})
    with caplog.at_level(logging.WARNING):
        train(
            config, crowded, tmp_path / "run", {"SOLVER.MAX_ITER": 1, "MODEL.SparseRCNN.IMAGE_PROPOSALS": 2}
        )
    assert "full.png has 14 objects" in caplog.text
    assert "IMAGE_PROPOSALS to 4 " in caplog.text


def test_fine_tuning_on_other_classes_replaces_the_head_and_says_so(finished_run, config, tmp_path, caplog):
    other = write_coco(tmp_path, {"a.png": [("logo", (5, 5, 50, 50))]}, classes=("logo", "Table", "seal"))
    run = train(config, other, tmp_path / "run", {"MODEL.WEIGHTS": finished_run.model, "SOLVER.BASE_LR": 0})
    assert "class layers are replaced, keeping what it knows of Table" in caplog.text
    name = "head.head_series.0.class_logits.weight"
    assert torch.equal(load_file(run.model)[name][1], load_file(finished_run.model)[name][0])


def test_a_test_set_with_no_known_class_is_refused_before_training(config, pages, tmp_path):
    other = write_coco(tmp_path, {"a.png": [("logo", (5, 5, 50, 50))]}, classes=("logo",))
    with pytest.raises(InputError, match="no class in common"):
        train(config, pages, tmp_path / "run", test=[str(other)])
    assert not (tmp_path / "run" / "checkpoint.pth").exists()


def test_trains_on_a_dataset_that_the_user_registered(config, pages, tmp_path):
    register_coco_instances("users_own", {}, str(pages), str(pages.parent))
    run = train(
        config,
        None,
        tmp_path,
        {"DATASETS.TRAIN": "('users_own',)", "DATASETS.TEST": "users_own", "SOLVER.MAX_ITER": 1},
    )
    assert list(results_of(run)["users_own"]["classes"]) == MetadataCatalog.get("users_own").thing_classes


def test_resuming_without_a_checkpoint_restarts_only_the_same_run(copied_run, config, pages):
    copied_run.checkpoint.unlink(), copied_run.results.unlink()
    with pytest.raises(InputError, match="another run's model"):
        train(config, pages, copied_run.path, {"SEED": 5}, resume=True)
    assert steps_done(train(config, pages, copied_run.path, resume=True)) == 6


def test_resuming_with_other_validation_pages_is_refused(config, pages, tmp_path):
    train(config, pages, tmp_path, {"SOLVER.MAX_ITER": 1}, val=[str(pages)])
    other = write_coco(tmp_path / "other", {"a.png": [("table", (5, 5, 50, 50))]})
    with pytest.raises(InputError, match="validation pages have changed"):
        train(config, pages, tmp_path, resume=True, val=[str(other)])


def test_the_reported_validation_figures_are_those_of_the_saved_model(config, pages, tmp_path):
    settings = {"SOLVER.BASE_LR": 0.002, "SOLVER.MAX_ITER": 60, "TEST.EVAL_PERIOD": 10}
    results = results_of(train(config, pages, tmp_path, settings, val=[str(pages)], test=[str(pages)]))
    assert results["val"] == results["test"]
    assert results["val"]["AP50"] > 0


def test_one_built_in_set_for_training_and_testing_is_said(config, tmp_path, monkeypatch, caplog):
    stand_ins.publaynet(tmp_path / "publaynet")
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    training_data(load_config(config, ["DATASETS.TRAIN", "publaynet_val", "DATASETS.TEST", "publaynet_val"]))
    assert "in both publaynet_val as --train and publaynet_val as --test" in caplog.text
