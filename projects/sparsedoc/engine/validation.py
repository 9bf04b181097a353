"""Scoring on validation pages: keeps the best model, chooses its thresholds, and stops early."""

import logging
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch.distributed as dist
from detectron2.config import CfgNode
from detectron2.engine import HookBase
from detectron2.utils import comm
from torch import nn

from dataset_registry import Dataset
from dataset_registry.class_choice import name_pairs
from sparsedoc.checkpoint.model_file import ModelInfo, model_bytes, portable_settings, read_model_info
from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import InputError
from sparsedoc.engine.datasets import RunData
from sparsedoc.engine.distributed_inference import detect_pages
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.trainer import Trainer
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.report.summary import MAIN_FIGURES
from sparsedoc.evaluation.scoring import score
from sparsedoc.evaluation.settings import ScoringSettings
from sparsedoc.evaluation.thresholds import choose_thresholds
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.pytorch import selection_rules

logger = logging.getLogger(__name__)


class Validation(HookBase):
    """Validates the model as it trains, and saves it whenever it is the best so far.

    Attributes:
        history: the AP of each validation after step 0, from 0 to 100.
        best_detections: the best validation's detections on each dataset, by its step, for the report.
    """

    trainer: Trainer

    def __init__(
        self,
        cfg: CfgNode,
        data: RunData,
        folder: RunFolder,
        *,
        starting_thresholds: Mapping[str, float],
        validates_start: bool,
    ) -> None:
        """
        Args:
            starting_thresholds: by class. They hold for as long as training has not changed the class.
            validates_start: whether the starting weights compete, as step 0.
        """
        self.cfg = cfg
        self.datasets = list(data.val.values())
        self.classes = data.classes
        self.kept_classes = data.kept_classes
        self.folder = folder
        self.starting_thresholds = {class_key(name): value for name, value in starting_thresholds.items()}
        self.validates_start = validates_start
        self.history: list[float] = []
        self.last_step = 0
        self.last_elapsed = 0.0
        self.best_detections: dict[int, list[list[Detections]]] = {}
        self._best_ap = -1.0

    def before_train(self) -> None:
        """Validates the starting weights, or makes up for a validation that a stop put off."""
        put_off_by_a_stop = self.trainer.iter > self.last_step and self._is_due()
        if self.validates_start or put_off_by_a_stop:
            self._validate()
        self._check_patience()

    def after_step(self) -> None:
        """Validates if it is due, unless the user is waiting for the run to stop."""
        if self._is_due() and (self.trainer.finished or not self.trainer.stop_signal):
            self._validate()
            self._check_patience()

    def _is_due(self) -> bool:
        trainer = self.trainer
        if trainer.finished:
            return True
        if self.cfg.TEST.EVAL_PERIOD > 0:
            return trainer.iter % self.cfg.TEST.EVAL_PERIOD == 0
        most = self.cfg.TEST.MAX_VALIDATIONS
        before = trainer.schedule.progress(self.last_step, self.last_elapsed)
        an_epoch_on = trainer.iter - self.last_step >= trainer.pages.order.steps_per_epoch
        return an_epoch_on and int(trainer.progress * most) > int(before * most)

    def _validate(self) -> None:
        trainer = self.trainer
        _share_main_statistics(trainer.model)
        detections = [detect_pages(self.cfg, trainer.model, dataset) for dataset in self.datasets]
        thresholds = self._thresholds(detections)
        figures = self._figures(detections, thresholds)
        for name, value in figures.items():
            trainer.storage.put_scalar(f"validation/{name}", value, smoothing_hint=False)
        # Training often dips below its start at first, which must not use up the patience.
        if trainer.iter > 0:
            self.history.append(figures["AP"])
        if figures["AP"] >= self._best_ap:
            self._best_ap = figures["AP"]
            self.best_detections = {trainer.iter: detections}
        self.last_step = trainer.iter
        self.last_elapsed = trainer.elapsed
        if comm.is_main_process():
            is_best = self._save_if_best(figures["AP"], thresholds)
            summary = ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
            logger.info(
                "Step %d, validation: %s%s", trainer.iter, summary, " (best so far)" if is_best else ""
            )

    def _thresholds(self, detections: Sequence[list[Detections]]) -> list[float]:
        mapping = name_pairs(self.cfg.DATASETS.CLASS_MAP)
        thresholds = choose_thresholds(self.classes, self.datasets, detections, mapping)
        for index, name in enumerate(self.classes):
            if self.trainer.iter == 0 or name in self.kept_classes:
                thresholds[index] = self.starting_thresholds.get(class_key(name), thresholds[index])
        return thresholds

    def _figures(self, detections: Sequence[list[Detections]], thresholds: list[float]) -> dict[str, float]:
        """Returns the main figures, each as a mean over the datasets."""
        mapping = name_pairs(self.cfg.DATASETS.CLASS_MAP)
        settings = ScoringSettings(selection=selection_rules(self.cfg))
        scores = [
            score(Evaluation.from_detections(dataset, found, self.classes, thresholds, mapping, settings))
            for dataset, found in zip(self.datasets, detections, strict=True)
        ]
        return {name: float(np.mean([one[name] or 0 for one in scores])) for name in MAIN_FIGURES}

    def _save_if_best(self, ap: float, thresholds: list[float]) -> bool:
        # The file itself says what must be beaten: after a kill it can be newer than the checkpoint.
        file = self.folder.model
        best = read_model_info(file) if file.exists() else None
        if best is not None and ap < best.validation_ap:
            return False
        info = ModelInfo(portable_settings(self.cfg), self.classes, thresholds, self.trainer.iter, ap)
        self.folder.output.write_bytes(file, model_bytes(self.trainer.model.state_dict(), info))
        return True

    def _check_patience(self) -> None:
        patience = self.cfg.SOLVER.PATIENCE
        if self.history and 0 < patience <= len(self.history) - 1 - np.argmax(self.history):
            logger.info("Stopping early: validation AP has not risen in %d validations.", patience)
            self.trainer.out_of_patience = True

    def state_dict(self) -> dict[str, Any]:
        """Returns the scores so far, and a fingerprint of the pages that they were reached on."""
        return {
            "history": self.history,
            "last_step": self.last_step,
            "last_elapsed": self.last_elapsed,
            "pages": [_fingerprint(dataset) for dataset in self.datasets],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restores what `state_dict` returned, unless the validation pages have changed since."""
        if state["pages"] != [_fingerprint(dataset) for dataset in self.datasets]:
            raise InputError(
                f"{self.folder.path}: cannot resume, because the validation pages have changed and "
                "the best AP so far no longer compares. "
                f"To build on it, start a new run with MODEL.WEIGHTS {self.folder.model}"
            )
        self.history = state["history"]
        self.last_step = state["last_step"]
        self.last_elapsed = state["last_elapsed"]


def _fingerprint(dataset: Dataset) -> list[int]:
    names = sorted(Path(file).name for file in dataset.pages.files)
    return [zlib.crc32(ascii(names).encode()), int(dataset.objects_per_page().sum())]


def _share_main_statistics(model: nn.Module) -> None:
    """Gives every rank the batch-norm statistics of the main one, whose model is the one that is saved."""
    if comm.get_world_size() == 1:
        return
    for module in model.modules():
        if getattr(module, "track_running_stats", False):
            for buffer in module.buffers(recurse=False):
                dist.broadcast(buffer, src=0)
