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
    """Returns a shell line for each model that has work left."""
    return [" && ".join(shlex.join(["sparsedoc", *step.arguments]) for step in job) for job in study.jobs()]


def run_study(study: Study) -> None:
    """Trains and scores whatever the study still lacks, and stops at the first step that fails."""
    steps = [step for job in study.jobs() for step in job]
    _check_test_sets(study)
    for step in steps:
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


def _check_test_sets(study: Study) -> None:
    """A missing test set should not come to light after days of training."""
    unscored = [row for row in study.rows() if not study.evaluation(row).results.exists()]
    for test in dict.fromkeys(row.test for row in unscored):
        dataset = read_dataset(test, split="test")
        errors = [problem for problem in dataset.problems if problem.kind.stops_training]
        raise_or_warn(dataset.source, errors)
