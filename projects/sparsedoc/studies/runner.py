"""Carrying out a study's steps, each in a process of its own."""

import logging
import shlex
import signal
import subprocess
import sys

from dataset_registry import read_dataset
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.errors import InputError
from sparsedoc.common.signals import handling_stop_signals
from sparsedoc.studies.plan import Study

logger = logging.getLogger(__name__)


def commands(study: Study) -> list[str]:
    """A shell line for each model that has work left."""
    return [" && ".join(shlex.join(["sparsedoc", *step.arguments]) for step in job) for job in study.jobs()]


def run_study(study: Study) -> None:
    jobs = list(study.jobs())
    # A missing test set should not come to light after days of training.
    for test in dict.fromkeys(row.test for row in study.rows() if not study.evaluation(row).results.exists()):
        dataset = read_dataset(test, split="test")
        raise_or_warn(
            dataset.source, [problem for problem in dataset.problems if problem.kind.stops_training]
        )
    for step in (step for job in jobs for step in job):
        logger.info("sparsedoc %s", shlex.join(step.arguments))
        process = subprocess.Popen([sys.executable, "-m", "sparsedoc", *step.arguments])
        with handling_stop_signals(process.send_signal):
            status = process.wait()
        if status in (128 + signal.SIGINT, 128 + signal.SIGTERM):
            raise SystemExit(status)
        if status:
            raise InputError(
                f"{step.folder}: this step failed. Once that is put right, the same command goes on from here"
            )
