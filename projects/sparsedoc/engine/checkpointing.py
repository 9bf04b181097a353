"""`checkpoint.pth`: all that `--resume` needs, replaced atomically."""

import logging
from collections.abc import Sequence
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
from sparsedoc.common.files import atomic_file
from sparsedoc.engine.trainer import Trainer

logger = logging.getLogger(__name__)
FORMAT_VERSION = 1


class Checkpointing(HookBase):
    trainer: Trainer

    def __init__(self, cfg: CfgNode, classes: Sequence[str], path: Path) -> None:
        self.cfg = cfg
        self.classes = list(classes)
        self.path = path

    def before_train(self) -> None:
        self._saved_at = self.trainer.elapsed

    def after_step(self) -> None:
        trainer, solver = self.trainer, self.cfg.SOLVER
        by_steps = solver.CHECKPOINT_PERIOD > 0 and trainer.iter % solver.CHECKPOINT_PERIOD == 0
        by_time = 0 < 60 * solver.CHECKPOINT_MINUTES <= trainer.elapsed - self._saved_at
        if by_steps or by_time or trainer.finished or trainer.stop_signal:
            if comm.is_main_process():
                self._save()
            comm.synchronize()  # A launcher ends all ranks soon after the first one exits.
            self._saved_at = trainer.elapsed

    def _save(self) -> None:
        trainer = self.trainer
        state = {
            "format_version": FORMAT_VERSION,
            "model": trainer.model.state_dict(),
            "sparsedoc_model": vars(
                ModelInfo(portable_settings(self.cfg), self.classes, [], trainer.iter, 0.0)
            ),
            "trainer": trainer.state_dict(),
            "pages": len(trainer.pages.order.groups),
        }
        with atomic_file(self.path) as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:  # PyTorch's writer wraps a full disk in this.
                raise OSError(first_line(error.__context__ or error)) from error

    def resume(self, state: dict[str, Any]) -> None:
        trainer, saved = self.trainer, ModelInfo(**state["sparsedoc_model"])
        unchanged = {
            "classes": (saved.classes, self.classes),
            "number of training pages": (state["pages"], len(trainer.pages.order.groups)),
            "SOLVER.IMS_PER_BATCH": (saved.settings["SOLVER.IMS_PER_BATCH"], self.cfg.SOLVER.IMS_PER_BATCH),
            "SOLVER.OPTIMIZER": (saved.settings["SOLVER.OPTIMIZER"], self.cfg.SOLVER.OPTIMIZER),
        }
        for what, (before, now) in unchanged.items():
            if before != now:
                raise InputError(
                    f"{self.path}: cannot resume, because the {what} changed from {before} to {now}. "
                    f"To build on it, start a new run with MODEL.WEIGHTS {self.path}"
                )
        load_whole(trainer.model, Weights(str(self.path), state["model"]))
        trainer.load_state_dict(state["trainer"])
        logger.info("Resuming after step %d.", trainer.iter)


def read_checkpoint(path: Path) -> dict[str, Any]:
    state = read_pickle(path)
    if not isinstance(state, dict) or "sparsedoc_model" not in state:
        raise InputError(f"{path}: not a checkpoint that sparsedoc wrote")
    check_format_version(path, state["format_version"], FORMAT_VERSION)
    return state
