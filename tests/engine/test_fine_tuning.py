"""Fine-tuning keeps the classes that the pages do not label, and never ends below its start in silence."""

import logging
import shutil

import pytest
import torch
from safetensors.torch import load_file

from dataset_registry import read_dataset
from dataset_registry.writing import write_coco
from sparsedoc.checkpoint.model_file import read_model_info
from sparsedoc.checkpoint.weights import load_for_training, read_weights
from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import LEDGER_NAME
from sparsedoc.config import load_config
from sparsedoc.data.loader import TrainingPages
from sparsedoc.engine import datasets, replay
from sparsedoc.engine.advice import sign_of_early_end
from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.distillation import REPLAYED, Distillation
from sparsedoc.engine.step import TrainingStep
from sparsedoc.modeling.building import model_for
from tests.engine.test_processes import start
from tests.helpers import results_of, train

THRESHOLDS = {"table": 0.31, "figure": 0.62}  # Those of the fixture `trained`.


@pytest.fixture(scope="module")
def stamps(pages, tmp_path_factory):
    """The same pages, labelling only their figures, and those as stamps. The file lists tables too."""
    dataset = read_dataset(pages).with_classes(["stamp", "table"], renamed=["none", "stamp"])
    file = tmp_path_factory.mktemp("stamps") / "stamps.json"
    write_coco(dataset, file)
    return file


@pytest.fixture
def keeping(trained):
    return {
        "MODEL.WEIGHTS": trained,
        "SOLVER.KEEP_CLASSES": True,
        "SOLVER.MAX_ITER": 2,
        "SOLVER.REPLAY.PAGES": 2,
    }


def thresholds_of(run):
    info = read_model_info(run.model)
    return dict(zip(info.classes, info.thresholds, strict=True))


def test_unlabelled_classes_are_kept_with_their_thresholds(config, stamps, keeping, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        run = train(config, stamps, tmp_path, keeping | {"SOLVER.BASE_LR": 0})
    assert read_model_info(run.model).iteration == 2
    assert list(thresholds_of(run)) == ["stamp", "table", "figure"]
    assert thresholds_of(run).items() >= THRESHOLDS.items()
    assert "Keeping table, figure" in caplog.text
    assert "will not find" not in caplog.text


@pytest.mark.parametrize(
    ("classes", "expected", "lost"),
    [("stamp", ["stamp"], "table, figure"), ("Figure,stamp", ["stamp", "figure"], "table")],
)
def test_the_classes_that_are_dropped_are_named(
    config, stamps, keeping, tmp_path, caplog, classes, expected, lost
):
    run = train(config, stamps, tmp_path, keeping, classes=[classes])
    assert list(thresholds_of(run)) == expected
    assert f"will not find {lost}, which" in caplog.text


def test_a_class_that_neither_the_pages_nor_the_model_have_is_refused(config, stamps, keeping, tmp_path):
    with pytest.raises(InputError, match="no class is named 'figrue'"):
        train(config, stamps, tmp_path, keeping, classes=["stamp,figrue"])


def test_without_the_generator_classes_are_kept_with_a_warning(
    config, stamps, keeping, tmp_path, caplog, monkeypatch
):
    def refuse(*_):
        raise InputError("Replay needs typst")

    monkeypatch.setattr(replay, "require_extra", refuse)
    assert len(thresholds_of(train(config, stamps, tmp_path, keeping))) == 3
    assert "Replay needs typst. Without it" in caplog.text


def test_distillation_holds_the_kept_scores_that_masking_alone_lets_drift(config, pages, trained):
    cfg = load_config(config)
    classes = ["stamp", "table"]
    figures = read_dataset(pages).with_classes(["stamp"], renamed=["none", "stamp"])
    batches = TrainingPages(cfg, [figures], classes).batches(0)
    batch = [next(batches) for _ in range(30)]
    batches.close()

    def table_scores(model):
        with torch.no_grad():
            found = [output["instances"] for output in model.eval()([*batch[0], *batch[1], *batch[2]])]
        return torch.stack([(one.scores * (one.pred_classes == 1)).max() for one in found])

    def drift(distils):
        torch.manual_seed(0)
        model = model_for(cfg, 2)
        load_for_training(model, read_weights(str(trained)), classes)
        before = table_scores(model)
        step = TrainingStep(cfg, Distillation(model, kept=[1], added=[0]) if distils else model)
        drifts = []
        for number, pages in enumerate(batch, 1):
            step(pages, 0.001)
            if number % 5 == 0:  # The scores swing from step to step, so one reading says little.
                drifts.append((table_scores(model) - before).abs().mean())
                model.train()
        return torch.stack(drifts).mean()

    assert drift(distils=True) < 0.5 * drift(distils=False)


def test_a_student_that_equals_its_teacher_has_nothing_to_learn_from_replay(config, pages, trained):
    cfg = load_config(config)
    model = model_for(cfg, 2)
    load_for_training(model, read_weights(str(trained)), list(THRESHOLDS))
    batches = TrainingPages(cfg, [read_dataset(pages).with_classes([])], list(THRESHOLDS)).batches(0)
    batch = [page | {REPLAYED: True} for page in next(batches)]
    batches.close()
    distillation = Distillation(model, kept=[0, 1], added=[]).train()
    assert sum(distillation(batch).values()).item() == pytest.approx(0, abs=1e-3)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter *= 1.05
    losses = distillation(batch)
    assert all(losses[f"loss_kept_{part}"] > 1e-3 for part in ("features", "stages", "cells"))


def test_a_run_that_keeps_classes_resumes_exactly_without_its_starting_weights(
    config, stamps, keeping, trained, tmp_path
):
    weights = shutil.copy(trained, tmp_path / "start.safetensors")
    constant = {"SOLVER.LR_SCHEDULER_NAME": "WarmupMultiStepLR", "SOLVER.WARMUP_ITERS": 0, "SOLVER.STEPS": ()}
    settings = keeping | constant | {"MODEL.WEIGHTS": weights}
    unbroken = train(config, stamps, tmp_path / "unbroken", settings | {"SOLVER.MAX_ITER": 4})
    broken = train(config, stamps, tmp_path / "broken", settings)
    weights.unlink()
    train(None, None, broken.path, {"SOLVER.MAX_ITER": 4}, resume=True)
    ours, theirs = (read_checkpoint(run.checkpoint)["model"] for run in (broken, unbroken))
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)
    assert thresholds_of(broken).items() >= THRESHOLDS.items()


def test_two_ranks_keep_classes_and_validate_the_model_that_is_saved(config, stamps, keeping, tmp_path):
    settings = keeping | {"MODEL.RESNETS.NORM": "BN", "SOLVER.MAX_ITER": 6, "SOLVER.BASE_LR": 0}
    settings |= {"MODEL.FPN.NORM": "BN"}
    process = start([], config, stamps, tmp_path, settings, "--val", stamps, "--num-gpus", "2")
    output = process.communicate(timeout=200)[1]
    assert process.returncode == 0, output
    assert read_model_info(tmp_path / "model.safetensors").iteration > 0
    # The first file is from validation during training, and the second from the model file.
    assert (tmp_path / "detections-val.npz").read_bytes() == (tmp_path / "detections-test.npz").read_bytes()


def test_a_first_release_run_resumes_with_its_own_classes_and_split(
    config, stamps, keeping, tmp_path, monkeypatch
):
    versions = []
    cut_validation = datasets.cut_validation

    def note_version(cfg, dataset, version):
        versions.append(version)
        return cut_validation(cfg, dataset)

    monkeypatch.setattr(datasets, "cut_validation", note_version)
    run = train(config, stamps, tmp_path, keeping | {"SOLVER.KEEP_CLASSES": False})
    state = read_checkpoint(run.checkpoint)
    del state["split_version"], state["starting_classes"]
    del state["sparsedoc_model"]["settings"]["SOLVER.KEEP_CLASSES"]
    torch.save(state, run.checkpoint)
    (tmp_path / LEDGER_NAME).unlink()
    for steps in (3, 4):
        train(config, stamps, tmp_path, keeping | {"SOLVER.MAX_ITER": steps}, resume=True)
    assert list(thresholds_of(run)) == ["stamp", "table"]
    assert versions == [2, 1, 1]


def test_the_starting_weights_win_over_training_that_harms_them(config, pages, trained, tmp_path, caplog):
    swapped = tmp_path / "swapped.json"
    write_coco(read_dataset(pages).with_classes(["table", "figure"], renamed=["figure", "table"]), swapped)
    settings = {
        "MODEL.WEIGHTS": trained,
        "SOLVER.BASE_LR": 0.004,
        "SOLVER.MAX_ITER": 15,
        "TEST.MAX_VALIDATIONS": 1,
    }
    run = train(config, swapped, tmp_path / "run", settings, val=[str(pages)])
    torch.testing.assert_close(load_file(run.model), load_file(trained), atol=0, rtol=0)
    assert thresholds_of(run) == THRESHOLDS
    assert results_of(run)["val"]["AP"] == read_model_info(run.model).validation_ap > 0
    assert "Training did not beat the starting weights" in caplog.text


def test_a_short_run_is_told_how_to_go_on(config, pages, tmp_path, caplog):
    train(config, pages, tmp_path, {"SOLVER.MAX_ITER": 2})
    assert "long before converging: it took only 2 steps" in caplog.text
    assert f"--resume --output {tmp_path} SOLVER.MAX_ITER 300" in caplog.text


@pytest.mark.parametrize(
    ("steps", "history", "sign"),
    [
        (120, [60], "120 of the 500 steps"),
        (500, [10, 20, 30, 40, 50, 60], "still rising, from 40.0 to 60.0"),
        (500, [1, 2, 2], "only 2.0"),
        (500, [40, 60, 71, 73, 72, 74], None),
        (120, [95], None),
    ],
)
def test_an_early_end_is_told_from_a_plateau(steps, history, sign):
    found = sign_of_early_end(steps, 500, history)
    assert found is None if sign is None else sign in found
