"""A training run and an evaluation run, from start to end."""

import logging
from collections.abc import Mapping, Sequence

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from dataset_registry.class_choice import name_pairs
from sparsedoc.checkpoint.model_file import portable_settings, read_model_info
from sparsedoc.checkpoint.weights import Weights, load_for_training, load_whole, read_weights
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.common.files import write_text
from sparsedoc.common.messages import show_messages
from sparsedoc.data.loader import TrainingPages
from sparsedoc.engine.checkpointing import Checkpointing, read_checkpoint
from sparsedoc.engine.datasets import RunData, evaluation_data, training_data
from sparsedoc.engine.distributed_inference import detect_pages
from sparsedoc.engine.launch import launch
from sparsedoc.engine.machine import tune_process
from sparsedoc.engine.refinement import trace_refinement
from sparsedoc.engine.reporting import Reporting, logging_to
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.settings import fit_to_ranks, job_config
from sparsedoc.engine.trainer import Trainer
from sparsedoc.engine.training_job import Job
from sparsedoc.engine.validation import Validation
from sparsedoc.evaluation.evaluation import Evaluation, check_mapping, class_mapping
from sparsedoc.evaluation.results import write_results
from sparsedoc.evaluation.thresholds import choose_thresholds
from sparsedoc.inference.detections import DEFAULT_THRESHOLD, Detections
from sparsedoc.modeling.building import model_for

logger = logging.getLogger(__name__)


def run_job(job: Job) -> None:
    """What `train_net.py` does, in as many processes as the job asks for."""
    launch(_run_process, job, use_gpus=job_config(job).MODEL.DEVICE != "cpu")


def _run_process(job: Job) -> None:
    tune_process()
    show_messages(quiet=not comm.is_main_process())
    if job.eval_only:
        evaluate(job)
    else:
        train(job)


def train(job: Job) -> None:
    cfg = job_config(job)
    folder = RunFolder(cfg.OUTPUT_DIR)
    if job.resume and job.overwrite:
        raise InputError("--resume and --overwrite contradict each other")
    if not job.overwrite:
        folder.check_is_free(job.resume)
    with folder.held(), logging_to(folder):
        data = training_data(cfg)
        trainer, validation = _prepare_trainer(cfg, data, folder, job.resume)
        if comm.is_main_process():
            if job.overwrite:  # Only now that the new run is known to be sound.
                folder.clear()
            elif not trainer.finished:  # They would pass for those of the longer run.
                folder.clear_results()
            write_text(folder.config, cfg.dump())
            trainer.register_hooks([Reporting(folder)])
        trainer.train()
        comm.synchronize()
        best = read_weights(str(folder.model))
        assert best.info is not None
        load_whole(trainer.model, best)
        logger.info("The best model, from step %d, is in %s", best.info.iteration, folder.model)
        known = dict(zip(data.val, validation.best_detections.get(best.info.iteration, ()), strict=False))
        _score_and_report(cfg, trainer.model, data, data.classes, best.info.thresholds, folder, known)


def _prepare_trainer(
    cfg: CfgNode, data: RunData, folder: RunFolder, resume: bool
) -> tuple[Trainer, Validation]:
    classes = data.classes
    _check_can_be_scored(cfg, data, classes)
    saved = read_checkpoint(folder.checkpoint) if resume and folder.checkpoint.exists() else None
    cfg.update(fit_to_ranks(cfg, saved["sparsedoc_model"]["settings"]["SEED"] if saved else None))
    torch.manual_seed(cfg.SEED)
    torch.backends.cudnn.benchmark = cfg.CUDNN_BENCHMARK
    model = model_for(cfg, len(classes))
    if saved is None and cfg.MODEL.WEIGHTS:
        load_for_training(model, read_weights(cfg.MODEL.WEIGHTS), classes)
    if resume and saved is None and folder.model.exists():
        _check_is_same_run(cfg, classes, folder)
    trainer = Trainer(cfg, model, TrainingPages(cfg, list(data.train.values()), classes))
    checkpointing = Checkpointing(cfg, classes, folder.checkpoint)
    validation = Validation(cfg, list(data.val.values()), classes, folder.model)
    trainer.register_hooks([validation, checkpointing])
    if saved is not None:
        checkpointing.resume(saved)
    logger.info(
        "Training on %d pages (%s) and validating on %d, for %s: batch %d, rate %.3g, %s on %d × %s.",
        sum(map(len, data.train.values())),
        some_of(classes, 6),
        sum(map(len, data.val.values())),
        f"{cfg.SOLVER.MINUTES:g} minutes" if cfg.SOLVER.MINUTES else f"{trainer.schedule.steps} steps",
        cfg.SOLVER.IMS_PER_BATCH,
        trainer.schedule.peak_rate,
        str(trainer.step.dtype).removeprefix("torch."),
        comm.get_world_size(),
        trainer.step.device.type,
    )
    return trainer, validation


def _check_can_be_scored(cfg: CfgNode, data: RunData, classes: Sequence[str]) -> None:
    datasets, mapping = list((data.val | data.test).values()), name_pairs(cfg.DATASETS.CLASS_MAP)
    check_mapping(classes, datasets, mapping)
    for dataset in datasets:
        class_mapping(classes, dataset, mapping)


def _check_is_same_run(cfg: CfgNode, classes: list[str], folder: RunFolder) -> None:
    """A run that was killed before its first checkpoint starts again, but only over its own model."""
    info = read_model_info(folder.model)
    if info is None or (info.classes, info.settings) != (classes, portable_settings(cfg)):
        raise InputError(
            f"{folder.path}: has no checkpoint to resume, and holds another run's "
            "model; pass --overwrite to replace it"
        )


def evaluate(job: Job) -> None:
    cfg = job_config(job)
    run = RunFolder(cfg.OUTPUT_DIR)
    source = (
        str(run.model) if run.model.exists() and not job.overrides_key("MODEL.WEIGHTS") else cfg.MODEL.WEIGHTS
    )
    if not source:
        raise InputError("--eval-only needs a model; pass MODEL.WEIGHTS FILE")
    weights = read_weights(source)
    if weights.info is not None:
        cfg = job_config(job, weights.info.model_settings())
    elif job.config_file is None:
        raise InputError(f"{source}: holds no config of its own; pass --config-file")
    data = evaluation_data(cfg)
    classes = weights.info.classes if weights.info else _assumed_classes(weights, data)
    _check_can_be_scored(cfg, data, classes)
    model = model_for(cfg, len(classes))
    load_whole(model, weights)
    logger.info("Evaluating %s", source)
    known = {name: detect_pages(cfg, model, dataset) for name, dataset in data.val.items()}
    if weights.info is not None and weights.info.thresholds:
        thresholds = weights.info.thresholds
    elif data.val:
        thresholds = choose_thresholds(
            classes,
            list(data.val.values()),
            list(known.values()),
            name_pairs(cfg.DATASETS.CLASS_MAP),
        )
    else:
        logger.warning(
            "%s has no score thresholds, so F1 uses %g; --val chooses better ones.", source, DEFAULT_THRESHOLD
        )
        thresholds = [DEFAULT_THRESHOLD] * len(classes)
    folder = comm.all_gather(run.for_evaluation(job.overwrite))[0]
    with folder.held(), logging_to(folder):
        _score_and_report(cfg, model, data, classes, thresholds, folder, known)


def _assumed_classes(weights: Weights, data: RunData) -> list[str]:
    classes = list(next(iter((data.val | data.test).values())).classes)
    logger.warning(
        "%s names no classes; taking them to be %s, in that order.", weights.source, some_of(classes, 8)
    )
    return classes


def _score_and_report(
    cfg: CfgNode,
    model: nn.Module,
    data: RunData,
    classes: Sequence[str],
    thresholds: Sequence[float],
    folder: RunFolder,
    known: Mapping[str, list[Detections]],
) -> None:
    """`known` has the detections on those datasets that the model has run on already."""
    mapping = name_pairs(cfg.DATASETS.CLASS_MAP)
    evaluations = {
        name: Evaluation.of(
            dataset, known.get(name) or detect_pages(cfg, model, dataset), classes, thresholds, mapping
        )
        for name, dataset in (data.val | data.test).items()
    }
    if comm.is_main_process():
        write_results(
            folder.path, evaluations, folder.metrics, trace_refinement(cfg, model, evaluations, thresholds)
        )
