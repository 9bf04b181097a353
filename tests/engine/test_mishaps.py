"""Kills, dead ranks, full disks and closed folders: each ends in the right result or one message."""

import multiprocessing
import os
import random
import resource
import shutil
import subprocess
import sys
import time

import psutil
import pytest
import torch

from sparsedoc import starter
from sparsedoc.common.errors import InputError
from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.run_folder import RunFolder
from tests.engine.test_processes import start, wait_until_rewritten
from tests.helpers import command, results_of, train


def test_twenty_kills_end_with_the_weights_of_an_unbroken_run(config, pages, tmp_path):
    settings = {
        "SOLVER.MAX_ITER": 100,
        "SOLVER.CHECKPOINT_PERIOD": 2,
        "TEST.EVAL_PERIOD": 5,
        "MODEL.SparseRCNN.DROPOUT": 0.1,
    }
    broken, chance, within_saves = RunFolder(tmp_path / "broken"), random.Random(0), 0
    processes = multiprocessing.get_context("forkserver")  # So that PyTorch is imported only once.
    processes.set_forkserver_preload(["sparsedoc.engine.runs", "torch._dynamo", "torch.utils.tensorboard"])

    def run(folder):
        process = processes.Process(
            target=train, args=(config, pages, folder.path, settings), kwargs={"resume": True}
        )
        process.start()
        return process

    def wait_for_a_save(process):
        files = [
            broken.path / f".{file.name}.{process.pid}.sparsedoc.partial"
            for file in (broken.checkpoint, broken.model)
        ]
        while process.is_alive() and not any(file.exists() for file in files):
            time.sleep(0.0005)

    for kill in range(20):
        process = run(broken)
        if kill % 2:  # These let the run get on, however slow the machine is.
            wait_until_rewritten(broken.checkpoint, process.is_alive)
            time.sleep(chance.uniform(0, 0.12))
        else:
            wait_for_a_save(process)
        process.kill()
        process.join()
        assert process.exitcode == -9
        within_saves += any(broken.path.glob(f".*.{process.pid}.sparsedoc.partial"))
    assert within_saves
    assert read_checkpoint(broken.checkpoint)["trainer"]["iteration"] >= 20
    for folder in (broken, unbroken := RunFolder(tmp_path / "unbroken")):
        run(folder).join()
    ours, theirs = (read_checkpoint(folder.checkpoint)["model"] for folder in (broken, unbroken))
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)
    assert results_of(broken) == results_of(unbroken)
    assert not any(broken.path.glob(".*.sparsedoc.partial"))


def test_when_one_rank_dies_the_others_exit(config, pages, tmp_path):
    process = start(
        [], config, pages, tmp_path, {"SOLVER.EPOCHS": 1000, "SOLVER.CHECKPOINT_PERIOD": 2}, "--num-gpus", "2"
    )
    while process.poll() is None and not RunFolder(tmp_path).checkpoint.exists():
        time.sleep(0.05)
    ranks = [
        child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())
    ]
    ranks[1].kill()
    output = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "--resume goes on" in output.splitlines()[-1]
    assert "Traceback" not in output
    assert not psutil.wait_procs(ranks, timeout=5)[1]


def with_room_for(size):
    """Writing past this size of file fails, as on a full disk."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def assert_one_message(done, *words):
    assert done.returncode == 1
    assert "Traceback" not in done.stderr, done.stderr
    assert all(word in done.stderr.splitlines()[-1] for word in words), done.stderr


@pytest.mark.parametrize("room", [100, 50_000])
def test_a_full_disk_spares_a_runs_files(finished_run, tmp_path, room):
    run = RunFolder(shutil.copytree(finished_run.path, tmp_path / "run"))
    before = [file.read_bytes() for file in (run.checkpoint, run.model)]
    done = command("train", "--resume", "--output", run.path, "SOLVER.EPOCHS", 3, **with_room_for(room))
    assert_one_message(done, str(run.path), "cannot be written")
    assert [file.read_bytes() for file in (run.checkpoint, run.model)] == before
    assert not run.results.exists() or room == 100  # The shorter run's would mark this one as done.


def test_predicting_goes_on_once_there_is_room(tmp_path):
    arguments = ["predict", starter.SAMPLE, "--out"]
    assert_one_message(command(*arguments, tmp_path / "cut", **with_room_for(900)), "cannot be written")
    assert [command(*arguments, tmp_path / name).returncode for name in ("cut", "whole")] == [0, 0]
    assert (tmp_path / "cut/detections.jsonl").read_text() == (
        tmp_path / "whole/detections.jsonl"
    ).read_text()


@pytest.mark.skipif(os.geteuid() == 0 and not shutil.which("setpriv"), reason="root may write anywhere")
@pytest.mark.parametrize("name", ["train", "predict", "evaluate", "data convert"])
def test_a_read_only_folder_is_named(name, config, pages, tmp_path):
    arguments = {
        "train": ["--config-file", config, "--train", pages, "--output", tmp_path],
        "predict": [starter.SAMPLE, "--out", tmp_path],
        "evaluate": ["--truth", pages, "--model", "starter", "--out", tmp_path],
        "data convert": [pages, "--out", tmp_path / "a.json"],
    }[name]
    tmp_path.chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    words = [*as_a_user, sys.executable, "-m", "sparsedoc", *name.split(), *arguments]
    assert_one_message(
        subprocess.run(words, capture_output=True, text=True), str(tmp_path), "Permission denied"
    )


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("name", ["checkpoint.pth", "model.safetensors"])
def test_a_run_whose_file_was_cut_short_is_not_resumed(finished_run, tmp_path, name, share):
    file = shutil.copytree(finished_run.path, tmp_path / "run") / name
    os.truncate(file, int(share * file.stat().st_size))
    with pytest.raises(InputError, match=name):
        train(None, None, file.parent, {"SOLVER.EPOCHS": 3}, resume=True)


def test_a_disk_that_fills_between_checkpoints_is_named(config, pages, finished_run, tmp_path):
    writing_at_every_step = (
        "from sparsedoc.engine import reporting; reporting._WRITE_PERIOD = 1; "
        "from sparsedoc.cli import train_net; train_net()"
    )
    arguments = ["--config-file", config, "--train", pages, "--output", tmp_path]
    arguments += ["TEST.EVAL_PERIOD", "9999", "SOLVER.MAX_ITER", "9999"]
    done = subprocess.run(
        [sys.executable, "-c", writing_at_every_step, *arguments],
        capture_output=True,
        text=True,
        timeout=200,
        **with_room_for(finished_run.config.stat().st_size + 1000),
    )
    assert_one_message(done, str(tmp_path), "cannot be written")
    assert RunFolder(tmp_path).metrics.read_text()  # So it was training when the disk filled.
