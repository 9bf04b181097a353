"""Behaviour that only real processes show: signals, kills and ranks."""

import signal
import subprocess
import sys
import time

import pytest
import torch

from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.run_folder import RunFolder
from tests.helpers import ROOT, as_overrides, command, edit_json, results_of, train

TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]


def start(launcher, config, pages, output, settings, *options):
    arguments = ["--config-file", config, "--train", pages, "--test", pages, "--output", output, *options]
    return subprocess.Popen(
        [sys.executable, *launcher, ROOT / "train_net.py", *arguments, *as_overrides(settings)],
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until_rewritten(file, is_running):
    def version():
        return file.stat().st_mtime_ns if file.exists() else None

    before, deadline = version(), time.monotonic() + 120
    while version() == before and is_running() and time.monotonic() < deadline:
        time.sleep(0.005)


def interrupt(process, number, once_changed):
    """Sends the signal as soon as the file has been written anew."""
    wait_until_rewritten(once_changed, lambda: process.poll() is None)
    process.send_signal(number)
    return process.communicate(timeout=120)[1]


def test_a_run_that_is_stopped_and_killed_ends_as_an_unbroken_one(config, pages, tmp_path):
    settings = {"SOLVER.EPOCHS": 15, "SOLVER.CHECKPOINT_PERIOD": 4, "MODEL.SparseRCNN.DROPOUT": 0.1}
    broken = RunFolder(tmp_path / "broken")
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        process = start([], config, pages, broken.path, settings, "--resume")
        output = interrupt(process, number, broken.checkpoint)
        if number != signal.SIGKILL:
            assert (process.returncode, "after saving" in output) == (128 + number, True), output
    assert not broken.results.exists()
    train(config, pages, broken.path, settings, resume=True, test=[str(pages)])
    unbroken = train(config, pages, tmp_path / "unbroken", settings, test=[str(pages)])
    ours, theirs = (read_checkpoint(run.checkpoint) for run in (broken, unbroken))
    torch.testing.assert_close(ours["model"], theirs["model"], atol=0, rtol=0)
    torch.testing.assert_close(ours["trainer"]["optimizer"], theirs["trainer"]["optimizer"], atol=0, rtol=0)
    assert results_of(broken) == results_of(unbroken)


@pytest.fixture(scope="module")
def sparse_pages(pages):
    """Most pages are empty, so that some rank's share has no objects."""
    copy = pages.with_name("sparse.json")
    copy.write_text(pages.read_text())
    return edit_json(
        copy, lambda coco: coco.update(annotations=[a for a in coco["annotations"] if a["image_id"] % 3 == 0])
    )


@pytest.fixture(scope="module")
def sgd(trained):
    """With SGD, the momentum buffers are sums of the gradients. The start is trained, so that AP is not 0."""
    return {
        "MODEL.WEIGHTS": trained,
        "SOLVER.OPTIMIZER": "SGD",
        "SOLVER.BASE_LR": 1e-7,
        "SOLVER.MAX_ITER": 3,
    }


@pytest.fixture(scope="module")
def one_process(config, sparse_pages, sgd, tmp_path_factory):
    return train(config, sparse_pages, tmp_path_factory.mktemp("one"), sgd, test=[str(sparse_pages)])


def summed_gradients(folder):
    states = read_checkpoint(folder.checkpoint)["trainer"]["optimizer"]
    return torch.cat([states[index]["momentum_buffer"].flatten() for index in sorted(states)])


def assert_same_gradients_and_figures(run, expected):
    assert (summed_gradients(run) - summed_gradients(expected)).norm() < 0.005 * summed_gradients(
        expected
    ).norm()
    ours, theirs = (results_of(folder)["test"] for folder in (run, expected))
    assert theirs["AP50"] > 0
    for figure in ("pages", "AP", "AP50", "weighted_F1"):
        assert ours[figure] == pytest.approx(theirs[figure], abs=0.05)


@pytest.mark.parametrize(
    ("launcher", "options"), [([], ["--num-gpus", "2"]), (TORCHRUN, [])], ids=["num-gpus", "torchrun"]
)
def test_two_processes_give_the_gradients_and_figures_of_one(
    config, sparse_pages, sgd, one_process, tmp_path, launcher, options
):
    process = start(launcher, config, sparse_pages, tmp_path, sgd | {"SOLVER.PAGES_PER_PASS": 1}, *options)
    output = process.communicate(timeout=200)[1]
    assert process.returncode == 0, output
    assert output.count("on 2 × cpu") == 1
    assert_same_gradients_and_figures(RunFolder(tmp_path), one_process)


def test_accumulating_gives_the_gradients_of_one_pass(config, sparse_pages, sgd, one_process, tmp_path):
    run = train(config, sparse_pages, tmp_path, sgd | {"SOLVER.PAGES_PER_PASS": 3}, test=[str(sparse_pages)])
    assert_same_gradients_and_figures(run, one_process)


def test_sigterm_reaches_every_rank_and_saves(config, pages, tmp_path):
    process = start(
        [], config, pages, tmp_path, {"SOLVER.EPOCHS": 1000, "TEST.EVAL_PERIOD": 2}, "--num-gpus", "2"
    )
    output = interrupt(process, signal.SIGTERM, RunFolder(tmp_path).model)
    assert process.returncode == 143, output
    assert read_checkpoint(RunFolder(tmp_path).checkpoint)["trainer"]["iteration"] >= 2


def test_bad_input_gives_one_line_however_many_ranks_meet_it(config, tmp_path):
    (tmp_path / "cut.json").write_text('{"images": [')
    done = command(
        "train",
        "--config-file",
        config,
        "--train",
        tmp_path / "cut.json",
        "--output",
        tmp_path / "run",
        "--num-gpus",
        2,
    )
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert "cut.json: not valid JSON" in done.stderr
