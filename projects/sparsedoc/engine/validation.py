"""Scoring on validation pages: keeps the best model, chooses its thresholds, and stops early."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from detectron2.config import CfgNode
from detectron2.engine import HookBase
from detectron2.utils import comm

from dataset_registry import Dataset
from dataset_registry.class_choice import name_pairs
from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings, read_model_info, save_model
from sparsedoc.common.errors import InputError
from sparsedoc.engine.distributed_inference import detect_pages
from sparsedoc.engine.trainer import Trainer
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.report.summary import MAIN_FIGURES
from sparsedoc.evaluation.scoring import score
from sparsedoc.evaluation.thresholds import choose_thresholds
from sparsedoc.inference.detections import Detections

logger = logging.getLogger(__name__)


class Validation(HookBase):
    trainer: Trainer

    def __init__(
        self, cfg: CfgNode, datasets: Sequence[Dataset], classes: Sequence[str], model_file: Path
    ) -> None:
        self.cfg = cfg
        self.datasets = datasets
        self.classes = list(classes)
        self.model_file = model_file
        self.history: list[float] = []
        self.last_step = 0
        self.last_elapsed = 0.0
        self.best_detections: dict[int, list[list[Detections]]] = {}  # By step, for the report to reuse.

    def before_train(self) -> None:
        if self.trainer.iter > self.last_step and self._is_due():  # Put off by a stop.
            self._validate()
        self._check_patience()

    def after_step(self) -> None:
        if self._is_due() and (self.trainer.finished or not self.trainer.stop_signal):
            self._validate()
            self._check_patience()

    def _is_due(self) -> bool:
        trainer, most = self.trainer, self.cfg.TEST.MAX_VALIDATIONS
        if trainer.finished:
            return True
        if self.cfg.TEST.EVAL_PERIOD > 0:
            return trainer.iter % self.cfg.TEST.EVAL_PERIOD == 0
        before = trainer.schedule.progress(self.last_step, self.last_elapsed)
        an_epoch_on = trainer.iter - self.last_step >= trainer.pages.order.steps_per_epoch
        return an_epoch_on and int(trainer.progress * most) > int(before * most)

    def _validate(self) -> None:
        trainer = self.trainer
        detections = [detect_pages(self.cfg, trainer.model, dataset) for dataset in self.datasets]
        mapping = name_pairs(self.cfg.DATASETS.CLASS_MAP)
        thresholds = choose_thresholds(self.classes, self.datasets, detections, mapping)
        scores = [
            score(Evaluation.of(*pair, self.classes, thresholds, mapping))
            for pair in zip(self.datasets, detections, strict=True)
        ]
        figures = {name: float(np.mean([one[name] or 0 for one in scores])) for name in MAIN_FIGURES}
        trainer.storage.put_scalars(
            **{f"validation/{name}": value for name, value in figures.items()}, smoothing_hint=False
        )
        self.history.append(figures["AP"])
        if figures["AP"] == max(self.history):
            self.best_detections = {trainer.iter: detections}
        self.last_step, self.last_elapsed = trainer.iter, trainer.elapsed
        if not comm.is_main_process():
            return
        # The file itself says what must be beaten: after a kill it can be newer than the checkpoint.
        best = read_model_info(self.model_file) if self.model_file.exists() else None
        is_best = best is None or figures["AP"] >= best.validation_ap
        if is_best:
            info = ModelInfo(
                portable_settings(self.cfg), self.classes, thresholds, trainer.iter, figures["AP"]
            )
            save_model(self.model_file, trainer.model.state_dict(), info)
        summary = ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
        logger.info("Step %d, validation: %s%s", trainer.iter, summary, " (best so far)" if is_best else "")

    def _check_patience(self) -> None:
        patience = self.cfg.SOLVER.PATIENCE
        if self.history and 0 < patience <= len(self.history) - 1 - np.argmax(self.history):
            logger.info("Stopping early: validation AP has not risen in %d validations.", patience)
            self.trainer.out_of_patience = True

    def state_dict(self) -> dict[str, Any]:
        return {
            "history": self.history,
            "last_step": self.last_step,
            "last_elapsed": self.last_elapsed,
            "pages": self._fingerprint(),
        }

    def _fingerprint(self) -> list[list[int]]:
        return [
            [
                zlib.crc32(ascii(sorted(Path(file).name for file in one.pages.files)).encode()),
                int(one.objects_per_page().sum()),
            ]
            for one in self.datasets
        ]

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["pages"] != self._fingerprint():
            raise InputError(
                f"{self.model_file.parent}: cannot resume, because the validation pages have changed and "
                "the best AP so far no longer compares. "
                f"To build on it, start a new run with MODEL.WEIGHTS {self.model_file}"
            )
        self.history, self.last_step, self.last_elapsed = (
            state["history"],
            state["last_step"],
            state["last_elapsed"],
        )
