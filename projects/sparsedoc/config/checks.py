"""Refuses settings that would fail later, or be ignored, with a message that names the key."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from detectron2.config import CfgNode

from sparsedoc.common.errors import InputError
from sparsedoc.config.defaults import default_config
from sparsedoc.config.loading import flatten

# Refused at once: clipping and layer norms keep the loss finite at such a rate, so the trainer's
# own watch for divergence would let a useless run go to its end.
_SGD_SIZED_RATE = 0.005
_CHOICES: dict[str, tuple[Any, ...]] = {
    "MODEL.PRECISION": ("auto", "float32", "bfloat16", "float16"),
    **dict.fromkeys(
        (f"MODEL.{part}.NORM" for part in ("RESNETS", "FPN", "ROI_BOX_HEAD", "YOLOF")),
        ("FrozenBN", "BN", "SyncBN", "GN", ""),
    ),
    "MODEL.RESNETS.DEPTH": (18, 34, 50, 101, 152),
    "MODEL.ROI_BOX_HEAD.POOLER_TYPE": ("ROIAlignV2",),
    "MODEL.ROI_MASK_HEAD.POOLER_TYPE": ("ROIAlignV2",),
    "MODEL.CBNET.SHARED_STAGES": (None, 0, 1, 2, 3),
    "MODEL.RESNETS.DEFORM_MODULATED": (False,),
    "MODEL.SparseRCNN.ACTIVATION": ("relu", "gelu"),
    "MODEL.SparseRCNN.NUM_DYNAMIC": (2,),
    "INPUT.FORMAT": ("RGB", "BGR"),
    "INPUT.RANDOM_FLIP": ("horizontal", "vertical", "none"),
    "INPUT.MIN_SIZE_TRAIN_SAMPLING": ("choice", "range"),
    "DATALOADER.SAMPLER_TRAIN": ("TrainingSampler",),
    "SOLVER.OPTIMIZER": ("ADAMW", "SGD"),
    "SOLVER.LR_SCHEDULER_NAME": ("WarmupMultiStepLR", "WarmupCosineLR"),
    "SOLVER.WARMUP_METHOD": ("linear", "constant"),
    "SOLVER.CLIP_GRADIENTS.CLIP_TYPE": ("full_model", "norm", "value"),
    "TEST.AUG.ENABLED": (False,),
    "TEST.PRECISE_BN.ENABLED": (False,),
}
_RANGES: dict[str, tuple[Callable[[Any], bool], tuple[str, ...]]] = {
    "above 0": (
        lambda value: value > 0,
        (
            "INPUT.MAX_SIZE_TRAIN",
            "INPUT.MAX_SIZE_TEST",
            "MODEL.RESNETS.NUM_GROUPS",
            "MODEL.RESNETS.STEM_OUT_CHANNELS",
            "MODEL.RESNETS.WIDTH_PER_GROUP",
            "MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION",
            "MODEL.SparseRCNN.DIM_DYNAMIC",
            "MODEL.SparseRCNN.DIM_FEEDFORWARD",
            "MODEL.SparseRCNN.NUM_PROPOSALS",
            "MODEL.SparseRCNN.NUM_HEADS",
            "MODEL.SparseRCNN.NHEADS",
            "MODEL.SparseRCNN.ROI_CONTEXT",
            "SOLVER.CLIP_GRADIENTS.CLIP_VALUE",
            "SOLVER.IMS_PER_BATCH",
            "SOLVER.MAX_ITER",
            "SOLVER.REPLAY.RATIO",
            "TEST.DETECTIONS_PER_IMAGE",
            "TEST.MAX_VALIDATIONS",
        ),
    ),
    "between 0 and 0.5": (
        lambda value: 0 < value < 0.5,
        ("DATASETS.VAL_FRACTION", "MODEL.SparseRCNN.DENOISING.NOISE"),
    ),
    # With fewer channels, PyTorch's CPU kernel for a strided 1×1 convolution corrupts memory.
    "16 or more": (lambda value: value >= 16, ("MODEL.RESNETS.RES2_OUT_CHANNELS",)),
    "from 0 to 1": (
        lambda value: 0 <= value <= 1,
        tuple(
            f"INPUT.SCAN.{name}" for name in ("SHARE", "SKEW", "MARGINS", "BLUR", "NOISE", "JPEG", "BINARISE")
        ),
    ),
    "three numbers": (lambda items: len(items) == 3, ("MODEL.PIXEL_MEAN", "MODEL.PIXEL_STD")),
    "two odd whole numbers": (
        lambda sides: len(sides) == 2 and all(type(side) is int and side % 2 for side in sides),
        ("MODEL.SparseRCNN.PEAK_WINDOW",),
    ),
    "four switches": (lambda items: len(items) == 4, ("MODEL.RESNETS.DEFORM_ON_PER_STAGE",)),
    "one or more sizes": (lambda sizes: len(sizes) > 0, ("INPUT.MIN_SIZE_TRAIN",)),
}


# Keys whose default is negative may be negative too.
_MAY_BE_NEGATIVE = ("SEED", "IOU_LABELS", "SCORE_THRESH_TEST", "PIXEL_MEAN")


def _is_negative(value: Any) -> bool:
    items = value if isinstance(value, tuple | list) else [value]
    return any(isinstance(item, int | float) and item < 0 for item in items)


def check_config(cfg: CfgNode) -> None:
    """Raises an `InputError` that names the first setting that cannot be used."""
    _check_each_key(dict(flatten(cfg)))
    rate_drops(cfg)
    _check_repeats(cfg)
    if cfg.SOLVER.OPTIMIZER == "ADAMW" and cfg.SOLVER.BASE_LR >= _SGD_SIZED_RATE:
        raise InputError(
            f"SOLVER.BASE_LR {cfg.SOLVER.BASE_LR:g} is a learning rate for SGD; with AdamW it ends in "
            "divergence or a model that hardly learns. Use about 0.0001, or set SOLVER.OPTIMIZER SGD"
        )
    if cfg.INPUT.CROP.ENABLED and cfg.INPUT.CROP.TYPE != "absolute_range":
        raise InputError(f"INPUT.CROP.TYPE must be absolute_range, not {cfg.INPUT.CROP.TYPE!r}")
    if cfg.MODEL.FPN.IN_FEATURES and cfg.MODEL.FPN.IN_FEATURES[-1] != "res5":
        raise InputError("MODEL.FPN.IN_FEATURES must end with res5")
    if cfg.MODEL.META_ARCHITECTURE == "SparseRCNN":
        _check_sparse_rcnn(cfg)


def _check_each_key(values: dict[str, Any]) -> None:
    for key, default in flatten(default_config()):
        may_be_negative = _is_negative(default) or key.endswith(_MAY_BE_NEGATIVE)
        if _is_negative(values[key]) and not may_be_negative:
            raise InputError(f"{key} must be 0 or more, not {values[key]!r}")
    for key, choices in _CHOICES.items():
        if values[key] not in choices:
            allowed = " or ".join(str(choice) or repr(choice) for choice in choices)
            raise InputError(f"{key} must be {allowed}, not {values[key]!r}")
    for wanted, (holds, keys) in _RANGES.items():
        for key in keys:
            if not holds(values[key]):
                raise InputError(f"{key} must be {wanted}, not {values[key]!r}")


def _check_repeats(cfg: CfgNode) -> None:
    repeats = cfg.DATASETS.REPEATS
    one_for_each_set = len(cfg.DATASETS.TRAIN) in (0, len(repeats))
    in_range = all(type(count) is int and 1 <= count <= 1000 for count in repeats)
    if repeats and not (one_for_each_set and in_range):
        raise InputError(
            f"DATASETS.REPEATS takes a whole number from 1 to 1000 for each training set, not {repeats}"
        )


def rate_drops(cfg: CfgNode) -> list[float]:
    """Returns `SOLVER.DROPS` as fractions of the run."""
    try:
        drops = [float(Fraction(drop)) for drop in cfg.SOLVER.DROPS]
        if all(0 < drop <= 1 for drop in drops):
            return drops
    except (ValueError, TypeError, ZeroDivisionError):
        pass
    raise InputError(
        f'SOLVER.DROPS takes fractions of the run, such as 0.75 or "27/36", not {cfg.SOLVER.DROPS}'
    )


def _check_sparse_rcnn(cfg: CfgNode) -> None:
    options = cfg.MODEL.SparseRCNN
    if cfg.MODEL.FPN.IN_FEATURES and options.HIDDEN_DIM != cfg.MODEL.FPN.OUT_CHANNELS:
        raise InputError("MODEL.SparseRCNN.HIDDEN_DIM must equal MODEL.FPN.OUT_CHANNELS")
    if options.HIDDEN_DIM % options.NHEADS:
        raise InputError("MODEL.SparseRCNN.HIDDEN_DIM must be a multiple of MODEL.SparseRCNN.NHEADS")
    if cfg.MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO < 1:
        raise InputError("Sparse R-CNN needs MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO of 1 or more")
    for key in ("IOU_SCORES", "ONE_TO_MANY"):
        if options[key] and not options.USE_FOCAL:
            raise InputError(
                f"MODEL.SparseRCNN.{key} needs MODEL.SparseRCNN.USE_FOCAL; switch off both or neither"
            )
    if options.IMAGE_PROPOSALS and "p3" not in cfg.MODEL.ROI_HEADS.IN_FEATURES:
        raise InputError("MODEL.SparseRCNN.IMAGE_PROPOSALS needs p3 in MODEL.ROI_HEADS.IN_FEATURES")
