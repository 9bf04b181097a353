"""Evaluating a file of detections, whose classes must be paired with the dataset's."""

import logging
import math
from pathlib import Path

import numpy as np

from dataset_registry import ClassChoice, ReadOptions, read_dataset
from dataset_registry.problems import Kind, raise_or_warn
from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.evaluation.class_mapping import NOT_SCORED, Pairs, check_mapping
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.inputs.detection_files import is_json_lines, read_detections
from sparsedoc.schema.model_card import DEFAULT_THRESHOLD

logger = logging.getLogger(__name__)


def evaluate_file(
    path: Path,
    annotations: str,
    images: Path | None,
    choice: ClassChoice,
    mapping: Pairs,
    threshold: float | None,
) -> Evaluation:
    """Pairs a file of detections with a dataset's test split, or with all of it if it has no splits."""
    if threshold is None:  # JSON Lines hold detections that have already been selected.
        threshold = 0.0 if is_json_lines(path) else DEFAULT_THRESHOLD
    if not math.isfinite(threshold):
        raise InputError(f"--threshold must be a number, not {threshold}")
    whole = read_dataset(annotations, ReadOptions(images), "test")
    # Scoring needs no pixels, as long as the annotations give the pages' sizes.
    raise_or_warn(whole.source, [problem for problem in whole.problems if problem.kind != Kind.MISSING_IMAGE])
    raw, classes = read_detections(path, whole)
    (truth,) = choice.apply([whole])

    # A detector's class follows the dataset's of the same name through a renaming.
    new_names = {class_key(old): new for old, new in (*choice.renames, *mapping)}
    targets = [new_names.get(class_key(name), name) for name in classes]
    known = {class_key(name) for name in (*truth.classes, NOT_SCORED)}
    used = np.unique(np.concatenate([page.labels for page in raw])).tolist()
    unknown = [classes[label] for label in used if class_key(targets[label]) not in known]
    if unknown and not choice.keep:
        raise InputError(
            f"{path}: has detections of classes that {truth.source} does not have: "
            f"{some_of(unknown, 8)}. It has "
            f"{some_of(truth.classes, 8)}. --map {unknown[0]}=CLASS scores one as another, and --map "
            f"{unknown[0]}={NOT_SCORED} leaves it out"
        )
    # It has no list of classes, so one that it never names has been missed throughout.
    if is_json_lines(path):
        named = {class_key(name) for name in (*classes, *targets)}
        missed = [name for name in truth.classes if class_key(name) not in named]
        classes += missed
        targets += missed
    check_mapping(classes, [truth], mapping)
    evaluation = Evaluation.from_detections(
        truth, raw, classes, [threshold] * len(classes), list(zip(classes, targets, strict=True))
    )
    selected = set(evaluation.matches.labels.tolist())
    if silent := [name for label, name in enumerate(evaluation.truth.classes) if label not in selected]:
        logger.warning(
            "No detection of %s%s, so F1 counts each as missed. --classes scores only those that you name.",
            some_of(silent, 8),
            f" reaches the threshold of {threshold:g}" if threshold else " is in the file",
        )
    return evaluation
