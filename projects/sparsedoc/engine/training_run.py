"""A training run, from the checks on its folder to the report on its best model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings
from sparsedoc.checkpoint.weights import load_for_training, load_whole, read_weights
from sparsedoc.common.class_names import class_positions, classes_not_in
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.data.loader import TrainingPages
from sparsedoc.engine.advice import advise
from sparsedoc.engine.checkpointing import Checkpointing
from sparsedoc.engine.datasets import RunData, training_data
from sparsedoc.engine.distillation import Distillation
from sparsedoc.engine.evaluation_run import check_can_be_scored, score_and_report
from sparsedoc.engine.replay import generate_replay
from sparsedoc.engine.reporting import Reporting, logging_to
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.settings import fit_to_ranks, job_config
from sparsedoc.engine.starting_point import (
    StartingPoint,
    find_starting_point,
    restore_earlier_settings,
    thresholds_by_class,
)
from sparsedoc.engine.trainer import Trainer
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.engine.validation import Validation
from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.building import model_for

logger = logging.getLogger(__name__)


class _StartingModel(NamedTuple):
    """What the starting weights bring.

    Attributes:
        thresholds: by class, where the weights name their classes.
        is_detector: whether they already detect one of the run's classes.
    """

    thresholds: dict[str, float]
    is_detector: bool


def train(job: TrainingJob) -> None:
    """Trains a model, or goes on training it, and scores the best one."""
    cfg = job_config(job)
    folder = RunFolder(cfg.OUTPUT_DIR)
    if job.resume and job.overwrite:
        raise InputError("--resume and --overwrite contradict each other")
    folder.check_can_train(resume=job.resume, overwrite=job.overwrite)
    if not (job.resume and folder.checkpoint.exists()):
        _check_is_outside_datasets(cfg, folder)
    comm.synchronize()  # No rank writes to the folder while another is still checking it.
    with folder.held(), logging_to(folder), TemporaryDirectory(prefix="sparsedoc-") as scratch:
        start = find_starting_point(cfg, folder, job.resume)
        data = training_data(cfg, list(start.classes), start.split_version)
        check_can_be_scored(cfg, data, data.classes)
        _settle_config(cfg, start)
        trainer, validation = _build_trainer(cfg, data, folder, start)
        if data.kept_classes:
            trainer.replay = generate_replay(cfg, trainer.schedule, data.classes, Path(scratch))
        _log_plan(cfg, data, trainer)
        if comm.is_main_process():
            if job.overwrite:  # Only now that the new run is known to be sound.
                folder.clear()
            elif not trainer.finished:  # They would pass for those of the longer run.
                folder.clear_results()
            folder.save_config(cfg)
            trainer.register_hooks([Reporting(folder)])
        trainer.train()
        comm.synchronize()
        _report_best_model(cfg, data, folder, trainer, validation)


def _check_is_outside_datasets(cfg: CfgNode, folder: RunFolder) -> None:
    """Refuses to write into a dataset's folder, where a later reader would meet the run's JSON files."""
    for entry in (*cfg.DATASETS.TRAIN, *cfg.DATASETS.VAL, *cfg.DATASETS.TEST):
        dataset = Path(str(entry))
        if dataset.is_dir() and folder.path.resolve().is_relative_to(dataset.resolve()):
            raise InputError(
                f"{folder.path}: lies within the dataset {dataset}, which is only read. "
                "Choose another --output"
            )


def _settle_config(cfg: CfgNode, start: StartingPoint) -> None:
    """Fits the config to the number of processes and to the run that is resumed, and applies its seed."""
    restore_earlier_settings(cfg, start.saved)
    cfg.update(fit_to_ranks(cfg, start.saved.settings["SEED"] if start.saved and start.checkpoint else None))
    torch.manual_seed(cfg.SEED)
    torch.backends.cudnn.benchmark = cfg.CUDNN_BENCHMARK


def _build_trainer(
    cfg: CfgNode, data: RunData, folder: RunFolder, start: StartingPoint
) -> tuple[Trainer, Validation]:
    model = model_for(cfg, len(data.classes))
    starting_model = _StartingModel(start.classes, is_detector=False)
    if start.checkpoint is None:
        if start.saved is not None:
            _check_is_same_run(cfg, data.classes, start.saved, folder)
        if cfg.MODEL.WEIGHTS:
            starting_model = _load_starting_weights(cfg.MODEL.WEIGHTS, model, data)
    pages = TrainingPages(cfg, list(data.train.values()), data.classes)
    trainer = Trainer(cfg, model, pages, _distillation(model, data, list(start.classes)))
    validation = Validation(
        cfg,
        data,
        folder,
        starting_thresholds=starting_model.thresholds,
        validates_start=starting_model.is_detector,
    )
    checkpointing = Checkpointing(cfg, data, start.classes, folder)
    trainer.register_hooks([validation, checkpointing])
    if start.checkpoint is not None:
        checkpointing.resume(start.checkpoint)
    return trainer, validation


def _check_is_same_run(cfg: CfgNode, classes: list[str], saved: ModelInfo, folder: RunFolder) -> None:
    """Lets a run that was killed before its first checkpoint start again, but only over its own model."""
    settings = portable_settings(cfg)
    # A key that only one of the two has was added by a later release, or by another Detectron2.
    changed = [key for key, value in saved.settings.items() if settings.get(key, value) != value]
    if changed or saved.classes != classes:
        raise InputError(
            f"{folder.path}: has no checkpoint to resume, and holds another run's "
            "model; pass --overwrite to replace it"
        )


def _load_starting_weights(source: str, model: nn.Module, data: RunData) -> _StartingModel:
    weights = read_weights(source)
    loaded = load_for_training(model, weights, data.classes)
    if data.kept_classes and loaded.new_tensors:
        logger.warning(
            "This config gives the model layers that %s does not have, so it may find %s less well than "
            "before. Leave the MODEL settings as they were to keep them.",
            source,
            ", ".join(data.kept_classes),
        )
    return _StartingModel(thresholds_by_class(weights.info), loaded.knows_classes)


def _distillation(model: nn.Module, data: RunData, starting_classes: Sequence[str]) -> Distillation | None:
    if not data.kept_classes:
        return None
    assert isinstance(model, SparseRCNN)
    kept = class_positions(data.kept_classes, data.classes)
    added = class_positions(classes_not_in(data.classes, starting_classes), data.classes)
    return Distillation(model, kept=kept, added=added)


def _log_plan(cfg: CfgNode, data: RunData, trainer: Trainer) -> None:
    if data.kept_classes:
        logger.info(
            "Keeping %s, which the training pages do not label. "
            'To drop them and train faster, pass --classes "%s".',
            ", ".join(data.kept_classes),
            ",".join(data.labelled_classes),
        )
    logger.info(
        "Training on %d pages (%s) and validating on %d, for %s: batch %d, rate %.3g, %s on %d × %s.",
        sum(map(len, data.train.values())),
        some_of(data.labelled_classes, 6),
        sum(map(len, data.val.values())),
        f"{cfg.SOLVER.MINUTES:g} minutes" if cfg.SOLVER.MINUTES else f"{trainer.schedule.steps} steps",
        cfg.SOLVER.IMS_PER_BATCH,
        trainer.schedule.peak_rate,
        str(trainer.step.dtype).removeprefix("torch."),
        comm.get_world_size(),
        trainer.step.device.type,
    )


def _report_best_model(
    cfg: CfgNode, data: RunData, folder: RunFolder, trainer: Trainer, validation: Validation
) -> None:
    best = read_weights(str(folder.model))
    assert best.info is not None
    step = best.info.iteration
    thresholds = best.info.thresholds
    load_whole(trainer.model, best)
    logger.info("The best model, from step %d, is in %s", step, folder.model)
    detections = dict(zip(data.val, validation.best_detections.get(step, ()), strict=False))
    score_and_report(cfg, trainer.model, data, data.classes, thresholds, folder, detections)
    if trainer.replay is not None and trainer.distillation is not None and step > 0:
        trainer.replay.report(data.kept_classes, trainer.distillation.teacher, trainer.model, thresholds)
    known = list(validation.starting_thresholds) or data.classes
    advise(cfg, trainer, validation.history, best.info, classes_not_in(data.classes, known))
