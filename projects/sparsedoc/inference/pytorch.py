"""Running any of the architectures in PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.structures import Instances
from torch import nn

from sparsedoc.checkpoint.weights import load_whole, read_weights
from sparsedoc.common.errors import InputError
from sparsedoc.config.loading import load_config, merge_stored_settings
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import GPU_BATCH, Runtime
from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.acceleration import inference_copy
from sparsedoc.modeling.building import model_for
from sparsedoc.modeling.precision import choose_precision, computing_in
from sparsedoc.schema.model_card import DEFAULT_THRESHOLD, ModelCard, SelectionRules


def selection_rules(cfg: CfgNode) -> SelectionRules:
    """Returns the rules that `TEST.SELECTION` sets."""
    return SelectionRules(**{name.lower(): value for name, value in cfg.TEST.SELECTION.items()})


class PyTorchRuntime(Runtime):
    """Runs a copy of a model whose weights have been folded and rounded for inference."""

    def __init__(
        self, cfg: CfgNode, model: nn.Module, classes: Sequence[str] = (), thresholds: Sequence[float] = ()
    ) -> None:
        self.image_format = cfg.INPUT.FORMAT
        self.device = next(model.parameters()).device
        self.dtype = choose_precision(cfg.MODEL.PRECISION, self.device)
        self.model = inference_copy(model, self.dtype)
        if hasattr(self.model, "roi_heads"):
            self.model.roi_heads.mask_on = False  # type: ignore[union-attr]  # Only boxes are used.
        card = ModelCard(
            list(classes),
            list(thresholds) or [DEFAULT_THRESHOLD] * len(classes),
            cfg.INPUT.MIN_SIZE_TEST,
            cfg.INPUT.MAX_SIZE_TEST,
            selection_rules(cfg),
            tuple(map(str, cfg.TEST.SNAP_CLASSES)),
            tuple(map(str, cfg.TEST.TEXT_CLASSES)),
            cfg.TEST.READING_ORDER,
        )
        description = f"PyTorch, {str(self.dtype).removeprefix('torch.')} on {self.device.type}"
        super().__init__(card, description, batch_size=1 if self.device.type == "cpu" else GPU_BATCH)
        if not isinstance(model, SparseRCNN):
            self.capacity = cfg.TEST.DETECTIONS_PER_IMAGE

    @classmethod
    def load(cls, path: Path, device: str, precision: str) -> "PyTorchRuntime":
        """Builds the model that a `model.safetensors` or a checkpoint describes."""
        weights = read_weights(str(path))
        if weights.info is None:
            raise InputError(
                f"{path}: names no classes or config, so it is not a model that sparsedoc wrote. "
                "Training can start from it, as MODEL.WEIGHTS"
            )
        cfg = load_config(None, ["MODEL.DEVICE", device, "MODEL.PRECISION", precision])
        merge_stored_settings(cfg, weights.info.model_settings())
        model = model_for(cfg, len(weights.info.classes))
        load_whole(model, weights)
        return cls(cfg, model, weights.info.classes, weights.info.thresholds)

    def run(self, pages: np.ndarray) -> list[Detections]:
        """Returns each page's top detections; see `Runtime.run`."""
        pixels = torch.from_numpy(pages) if self.image_format == "RGB" else torch.from_numpy(pages).flip(3)
        gpu = self.device.index if self.device.type == "cuda" else -1  # Each thread has its own current one.
        try:
            with torch.inference_mode(), torch.cuda.device(gpu), computing_in(self.dtype, self.device):
                outputs = self.model([{"image": image} for image in pixels.permute(0, 3, 1, 2)])
        except torch.OutOfMemoryError as error:
            raise MemoryError from error
        return [_as_arrays(output["instances"]) for output in outputs]


def _as_arrays(found: Instances) -> Detections:
    columns = (found.pred_boxes.tensor, found.scores.float(), found.pred_classes)
    return Detections(*(column.cpu().numpy() for column in columns))
