"""Scoring a model in PyTorch, whether on its own or at the end of training."""

import logging
from collections.abc import Mapping, Sequence

from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from dataset_registry.class_choice import name_pairs
from sparsedoc.checkpoint.weights import Weights, load_whole, read_weights
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.engine.datasets import RunData, evaluation_data
from sparsedoc.engine.distributed_inference import detect_pages
from sparsedoc.engine.refinement import trace_refinement
from sparsedoc.engine.reporting import logging_to
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.settings import job_config
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.evaluation.class_mapping import check_mapping, class_mapping
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.results import write_results
from sparsedoc.evaluation.settings import ScoringSettings
from sparsedoc.evaluation.thresholds import choose_thresholds
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.pytorch import selection_rules
from sparsedoc.modeling.building import model_for
from sparsedoc.schema.model_card import DEFAULT_THRESHOLD

logger = logging.getLogger(__name__)


def evaluate(job: TrainingJob) -> None:
    """Scores `MODEL.WEIGHTS`, or the model in the output folder, and writes the results."""
    cfg = job_config(job)
    run = RunFolder(cfg.OUTPUT_DIR)
    # All ranks take the first one's choice, since the folder changes as soon as that one writes to it.
    folder = RunFolder(comm.all_gather(run.for_evaluation(job.overwrite).path)[0])
    folder.check_can_evaluate()
    source = cfg.MODEL.WEIGHTS
    if run.model.exists() and not job.overrides_key("MODEL.WEIGHTS"):
        source = str(run.model)
    if not source:
        raise InputError("--eval-only needs a model; pass MODEL.WEIGHTS FILE")
    weights = read_weights(source)
    if weights.info is not None:
        cfg = job_config(job, weights.info.model_settings())
    elif job.config_file is None:
        raise InputError(f"{source}: holds no config of its own; pass --config-file")
    data = evaluation_data(cfg)
    classes = weights.info.classes if weights.info else _assumed_classes(weights, data)
    check_can_be_scored(cfg, data, classes)
    model = model_for(cfg, len(classes))
    load_whole(model, weights)
    with folder.held(), logging_to(folder):
        logger.info("Evaluating %s", source)
        detections = {name: detect_pages(cfg, model, dataset) for name, dataset in data.val.items()}
        thresholds = _thresholds(cfg, weights, classes, data, detections)
        score_and_report(cfg, model, data, classes, thresholds, folder, detections)


def check_can_be_scored(cfg: CfgNode, data: RunData, classes: Sequence[str]) -> None:
    """Refuses, before any work is done, a dataset that shares no class with the model."""
    datasets = list((data.val | data.test).values())
    mapping = name_pairs(cfg.DATASETS.CLASS_MAP)
    check_mapping(classes, datasets, mapping)
    for dataset in datasets:
        class_mapping(classes, dataset, mapping)


def score_and_report(
    cfg: CfgNode,
    model: nn.Module,
    data: RunData,
    classes: Sequence[str],
    thresholds: Sequence[float],
    folder: RunFolder,
    detections: Mapping[str, list[Detections]],
) -> None:
    """Scores the model on the validation and test pages, and writes the results into the folder.

    Args:
        detections: the model's output on those datasets that it has run on already, by their names.
    """
    mapping = name_pairs(cfg.DATASETS.CLASS_MAP)
    settings = ScoringSettings(selection=selection_rules(cfg))
    evaluations = {}
    for name, dataset in (data.val | data.test).items():
        found = detections.get(name) or detect_pages(cfg, model, dataset)
        evaluations[name] = Evaluation.from_detections(dataset, found, classes, thresholds, mapping, settings)
    if comm.is_main_process():
        metrics = folder.metrics if data.train else None
        write_results(
            folder.output, evaluations, metrics, trace_refinement(cfg, model, evaluations, thresholds)
        )


def _assumed_classes(weights: Weights, data: RunData) -> list[str]:
    first_dataset, *_ = (data.val | data.test).values()
    classes = list(first_dataset.classes)
    logger.warning(
        "%s names no classes; taking them to be %s, in that order.", weights.source, some_of(classes, 8)
    )
    return classes


def _thresholds(
    cfg: CfgNode,
    weights: Weights,
    classes: Sequence[str],
    data: RunData,
    detections: Mapping[str, list[Detections]],
) -> list[float]:
    """Returns the model's own thresholds, or else the best ones on the validation pages."""
    if weights.info is not None and weights.info.thresholds:
        return weights.info.thresholds
    if data.val:
        mapping = name_pairs(cfg.DATASETS.CLASS_MAP)
        return choose_thresholds(classes, list(data.val.values()), list(detections.values()), mapping)
    logger.warning(
        "%s has no score thresholds, so F1 uses %g; --val chooses better ones.",
        weights.source,
        DEFAULT_THRESHOLD,
    )
    return [DEFAULT_THRESHOLD] * len(classes)
