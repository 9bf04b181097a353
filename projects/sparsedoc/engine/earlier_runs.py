"""Recognises, by their contents, the files of a run whose folder has no ledger.

The first release kept no ledger, and a run that was copied without its hidden files has lost its own.
"""

import json
import re
from pathlib import Path

import yaml

from sparsedoc.checkpoint.model_file import ModelInfo, read_model_info
from sparsedoc.checkpoint.pickles import read_pickle
from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import EarlierFiles
from sparsedoc.config.loading import flatten
from sparsedoc.evaluation.results import earlier_result_files

EVENTS_PREFIX = "events.out.tfevents."
LOCK_NAME = ".lock"  # The first release left this empty file in every folder that it wrote to.
_LOG_LINE = rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} (INFO|WARNING|ERROR) "
_TRAINING_LINE = rb"INFO Training on \d+ pages \(.*\) and validating on \d+"
_RESULTS_LINE = rb"See .*report\.html; all figures are in "
_METRICS = {"iteration", "total_loss", "gradient_norm", "data_time"}
_BYTES_TO_INSPECT = 2**20


def find_earlier_files(folder: Path) -> EarlierFiles:
    """Returns the files in `folder` that a training run or an evaluation wrote."""
    files = earlier_result_files(folder)
    logs = [folder / "log.txt"] if _is_log(folder / "log.txt") else []
    checkpoint = _checkpoint_info(folder / "checkpoint.pth")
    has_trained = bool(logs) and re.search(_TRAINING_LINE, _start_of(logs[0])) is not None
    # Without a run around it, even a model that sparsedoc trained was put here by the user.
    if checkpoint is None and not has_trained:
        return EarlierFiles(files, logs)

    model = _model_info(folder / "model.safetensors")
    if checkpoint is not None:
        files.append(folder / "checkpoint.pth")
    if model is not None and (checkpoint is None or model.classes == checkpoint.classes):
        files.append(folder / "model.safetensors")
    if _is_dumped_config(folder / "config.yaml", checkpoint or model):
        files.append(folder / "config.yaml")
    if _is_metrics(folder / "metrics.json"):
        logs.append(folder / "metrics.json")
    files += [file for file in folder.glob(f"{EVENTS_PREFIX}*") if _is_events(file)]
    return EarlierFiles(files, logs)


def _start_of(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(_BYTES_TO_INSPECT)


def _is_log(file: Path) -> bool:
    start = _start_of(file)
    if start and not re.match(_LOG_LINE, start):
        return False
    if re.search(_TRAINING_LINE, start) or re.search(_RESULTS_LINE, start):
        return True
    return file.with_name(LOCK_NAME).is_file()  # A run that was refused logged warnings at most.


def _checkpoint_info(file: Path) -> ModelInfo | None:
    if not file.is_file():
        return None
    try:
        state = read_pickle(file)
        if isinstance(state, dict) and {"sparsedoc_model", "trainer"} <= state.keys():
            return ModelInfo.from_stored(state["sparsedoc_model"], file)
    except InputError:
        pass
    return None


def _model_info(file: Path) -> ModelInfo | None:
    try:
        return read_model_info(file) if file.is_file() else None
    except InputError:
        return None


def _is_dumped_config(file: Path, run: ModelInfo | None) -> bool:
    """Tells whether the file is laid out like a config's `dump`, with the settings that the run stored."""
    text = _start_of(file)
    try:
        settings = yaml.safe_load(text)
        is_dump = isinstance(settings, dict) and yaml.safe_dump(settings).encode() == text
    except (yaml.YAMLError, RecursionError, TypeError):
        return False
    if not is_dump:
        return False
    values = dict(flatten(settings))
    if run is None:
        return "SOLVER.CHECKPOINT_MINUTES" in values and "VIS_PERIOD" in values
    return all(key in values and values[key] == value for key, value in run.settings.items())


def _is_metrics(file: Path) -> bool:
    start = _start_of(file)
    if not start:  # The run ended before its first line.
        return True
    try:
        first = json.loads(start.splitlines()[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and first.keys() >= _METRICS


def _is_events(file: Path) -> bool:
    start = _start_of(file)
    return all(tag in start for tag in (b"total_loss", b"gradient_norm", b"data_time"))
