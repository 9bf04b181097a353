"""Where a training run begins: at a checkpoint, at the weights that the config names, or at random."""

from dataclasses import dataclass, field
from typing import Any

from detectron2.config import CfgNode

from sparsedoc.checkpoint.model_file import ModelInfo, read_model_info
from sparsedoc.checkpoint.sources import fetch_weights
from sparsedoc.checkpoint.weights import read_weights
from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.validation_split import SPLIT_VERSION
from sparsedoc.schema.model_card import DEFAULT_THRESHOLD


@dataclass(frozen=True)
class StartingPoint:
    """What must be known of a run's past before its datasets are opened.

    Attributes:
        checkpoint: the state to resume from, as `read_checkpoint` returns it.
        saved: the description of the checkpoint, or of the model of a run that was killed before it had one.
        classes: the starting model's classes that the run may keep, with their thresholds.
        split_version: the rule by which the run holds validation pages out.
    """

    checkpoint: dict[str, Any] | None = None
    saved: ModelInfo | None = None
    classes: dict[str, float] = field(default_factory=dict)
    split_version: int = SPLIT_VERSION


def find_starting_point(cfg: CfgNode, folder: RunFolder, resume: bool) -> StartingPoint:
    """Reads what the folder holds of the run. A resumed run keeps its classes and validation pages."""
    if resume and folder.checkpoint.exists():
        state = read_checkpoint(folder.checkpoint)
        saved = ModelInfo.from_stored(state["sparsedoc_model"], folder.checkpoint)
        return StartingPoint(state, saved, state["starting_classes"], state["split_version"])
    if cfg.MODEL.WEIGHTS and "://" not in cfg.MODEL.WEIGHTS:
        folder.check_spares_weights(fetch_weights(cfg.MODEL.WEIGHTS))
    model = read_model_info(folder.model) if resume and folder.model.exists() else None
    if model is not None and _is_of_first_release(model):
        return StartingPoint(saved=model, split_version=1)
    return StartingPoint(saved=model, classes=_classes_to_keep(cfg))


def restore_earlier_settings(cfg: CfgNode, saved: ModelInfo | None) -> None:
    """Keeps a run of the first release at its rate, though `starter.yaml` now scales that with the batch."""
    if saved is not None and _is_of_first_release(saved):
        cfg.SOLVER.KEEP_CLASSES = False
        if saved.settings["SOLVER.BASE_LR"] == cfg.SOLVER.BASE_LR:
            cfg.SOLVER.REFERENCE_BATCH = saved.settings["SOLVER.REFERENCE_BATCH"]


def thresholds_by_class(info: ModelInfo | None) -> dict[str, float]:
    """Returns a model's classes with their thresholds. A checkpoint has none, and gets the default."""
    if info is None:
        return {}
    thresholds = info.thresholds or [DEFAULT_THRESHOLD] * len(info.classes)
    return dict(zip(info.classes, thresholds, strict=True))


def _is_of_first_release(info: ModelInfo) -> bool:
    return "SOLVER.KEEP_CLASSES" not in info.settings


def _classes_to_keep(cfg: CfgNode) -> dict[str, float]:
    can_distil = cfg.MODEL.META_ARCHITECTURE == "SparseRCNN" and cfg.MODEL.SparseRCNN.USE_FOCAL
    if not (cfg.SOLVER.KEEP_CLASSES and cfg.MODEL.WEIGHTS and can_distil):
        return {}
    return thresholds_by_class(read_weights(cfg.MODEL.WEIGHTS).info)
