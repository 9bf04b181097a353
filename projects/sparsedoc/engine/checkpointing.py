"""`checkpoint.pth`: all that `--resume` needs, replaced atomically."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import HookBase
from detectron2.utils import comm

from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings
from sparsedoc.checkpoint.pickles import read_pickle
from sparsedoc.checkpoint.weights import Weights, load_whole
from sparsedoc.common.errors import InputError, check_format_version, first_line
from sparsedoc.engine.datasets import RunData
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.trainer import Trainer

logger = logging.getLogger(__name__)
FORMAT_VERSION = 1
# Fields that were added to the format later, with the values that describe the runs from before them.
_LATER_FIELDS: dict[str, Any] = {"split_version": 1, "starting_classes": {}}


class Checkpointing(HookBase):
    """Saves the run every so often, when it is told to stop, and when it ends."""

    trainer: Trainer

    def __init__(
        self, cfg: CfgNode, data: RunData, starting_classes: Mapping[str, float], folder: RunFolder
    ) -> None:
        """
        Args:
            starting_classes: the starting model's classes that the run may keep, with their thresholds.
        """
        self.cfg = cfg
        self.data = data
        self.starting_classes = dict(starting_classes)
        self.folder = folder

    def before_train(self) -> None:
        """Starts the clock for the next checkpoint."""
        self._saved_at = self.trainer.elapsed

    def after_step(self) -> None:
        """Saves a checkpoint if one is due."""
        trainer = self.trainer
        solver = self.cfg.SOLVER
        by_steps = solver.CHECKPOINT_PERIOD > 0 and trainer.iter % solver.CHECKPOINT_PERIOD == 0
        by_time = 0 < 60 * solver.CHECKPOINT_MINUTES <= trainer.elapsed - self._saved_at
        if by_steps or by_time or trainer.finished or trainer.stop_signal:
            if comm.is_main_process():
                self._save()
            comm.synchronize()  # A launcher ends all ranks soon after the first one exits.
            self._saved_at = trainer.elapsed

    def _save(self) -> None:
        trainer = self.trainer
        info = ModelInfo(portable_settings(self.cfg), self.data.classes, [], trainer.iter, 0.0)
        state = {
            "format_version": FORMAT_VERSION,
            "model": trainer.model.state_dict(),
            "sparsedoc_model": vars(info),
            "trainer": trainer.state_dict(),
            "pages": len(trainer.pages.order.groups),
            "split_version": self.data.split_version,
            "starting_classes": self.starting_classes,
        }
        with self.folder.output.open(self.folder.checkpoint) as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:  # PyTorch's writer wraps a full disk in this.
                raise OSError(first_line(error.__context__ or error)) from error

    def resume(self, state: dict[str, Any]) -> None:
        """Puts the trainer into the state that `read_checkpoint` returned, if it is of the same run."""
        trainer = self.trainer
        path = self.folder.checkpoint
        saved = ModelInfo.from_stored(state["sparsedoc_model"], path)
        unchanged = {
            "classes": (saved.classes, self.data.classes),
            "number of training pages": (state["pages"], len(trainer.pages.order.groups)),
            "SOLVER.IMS_PER_BATCH": (saved.settings["SOLVER.IMS_PER_BATCH"], self.cfg.SOLVER.IMS_PER_BATCH),
            "SOLVER.OPTIMIZER": (saved.settings["SOLVER.OPTIMIZER"], self.cfg.SOLVER.OPTIMIZER),
        }
        for what, (before, now) in unchanged.items():
            if before != now:
                raise InputError(
                    f"{path}: cannot resume, because the {what} changed from {before} to {now}. "
                    f"To build on it, start a new run with MODEL.WEIGHTS {path}"
                )
        load_whole(trainer.model, Weights(str(path), state["model"]))
        trainer.load_state_dict(state["trainer"])
        logger.info("Resuming after step %d.", trainer.iter)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Returns a checkpoint's fields. Those that are newer than the file have their defaults."""
    state = read_pickle(path)
    if not isinstance(state, dict) or "sparsedoc_model" not in state:
        raise InputError(f"{path}: not a checkpoint that sparsedoc wrote")
    check_format_version(path, state["format_version"], FORMAT_VERSION)
    return _LATER_FIELDS | state
