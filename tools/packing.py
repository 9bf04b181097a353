"""Putting a trained model into the package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sparsedoc.checkpoint.model_file import save_model
from sparsedoc.checkpoint.weights import read_weights
from sparsedoc.export.exporting import export_model

_LARGE = 4096  # Smaller tensors stay in float32.


def pack(model: Path, weights: Path, calibration: Sequence[str], thresholds: Mapping[str, float]) -> None:
    """Writes half-precision weights to fine-tune from, and beside them an int8 graph to predict with.

    Args:
        calibration: datasets of typical pages.
        thresholds: by class. They replace those that the run's validation chose.
    """
    best = read_weights(str(model))
    assert best.info is not None
    halved = {name: one.half() if one.numel() >= _LARGE else one for name, one in best.tensors.items()}
    chosen = dict(zip(best.info.classes, best.info.thresholds, strict=True)) | dict(thresholds)
    save_model(weights, halved, replace(best.info, thresholds=list(chosen.values())))
    export_model(weights, weights.with_suffix(".onnx"), calibration, overwrite=True)
