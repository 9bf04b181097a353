"""A model's size, arithmetic, latency and memory on one page."""

import resource
import statistics
import sys
import time
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.layers import FrozenBatchNorm2d
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from sparsedoc.common.errors import InputError
from sparsedoc.config.loading import merge_settings
from sparsedoc.modeling.acceleration import FoldedConv2d, inference_copy
from sparsedoc.modeling.batching import Page
from sparsedoc.modeling.building import model_for
from sparsedoc.modeling.precision import choose_precision, computing_in

HEIGHT = 1280
WIDTH = 800
# With nothing filtered out, an R-CNN works on 1000 box regions and 100 mask regions, as the paper counts.
_FULL_LOAD = {
    "MODEL.RPN.NMS_THRESH": 1.0,
    "MODEL.ROI_HEADS.NMS_THRESH_TEST": 1.0,
    "MODEL.ROI_HEADS.SCORE_THRESH_TEST": -1.0,
}
_NORMS = (nn.LayerNorm, nn.BatchNorm2d, nn.SyncBatchNorm, FrozenBatchNorm2d)


def profile_model(cfg: CfgNode, num_classes: int, repeats: int) -> dict[str, Any]:
    """Returns a model's parameter count, multiply-adds, latency and peak memory, by name.

    The weights are random, and the page is a flat grey. With no `repeats`, nothing is timed.
    """
    cfg = cfg.clone()
    merge_settings(cfg, _FULL_LOAD, "profile")
    try:
        return _profile(cfg, num_classes, repeats)
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"the GPU ran out of memory on one page of {HEIGHT}×{WIDTH}. "
            "Set MODEL.DEVICE cpu, which gives the same counts, or choose a smaller model"
        ) from error


def _profile(cfg: CfgNode, num_classes: int, repeats: int) -> dict[str, Any]:
    torch.manual_seed(0)
    model = model_for(cfg, num_classes).eval()
    device = next(model.parameters()).device
    dtype = choose_precision(cfg.MODEL.PRECISION, device)
    grey = torch.tensor(cfg.MODEL.PIXEL_MEAN).round().byte()
    pages = [{"image": grey.repeat(HEIGHT, WIDTH, 1).permute(2, 0, 1)}]
    figures: dict[str, Any] = {"parameters": sum(parameter.numel() for parameter in model.parameters())}
    with torch.no_grad(), computing_in(dtype, device):
        if repeats:
            figures |= _measure(inference_copy(model, dtype), pages, device, repeats)
        figures |= _count(model.requires_grad_(False), pages)
    return figures | {
        "device": device.type,
        "precision": str(dtype).removeprefix("torch."),
        "classes": num_classes,
    }


def _measure(model: nn.Module, pages: list[Page], device: torch.device, repeats: int) -> dict[str, float]:
    times = []
    for _ in range(repeats + 1):  # The first run warms up, and is not counted.
        start = time.perf_counter()
        model(pages)[0]["instances"].scores.cpu()
        times.append(time.perf_counter() - start)
    if device.type == "cuda":
        peak = torch.cuda.max_memory_allocated(device)
    else:
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit
    return {"latency_ms": round(1000 * statistics.median(times[1:]), 1), "peak_memory_mb": round(peak / 1e6)}


def _count(model: nn.Module, pages: list[Page]) -> dict[str, float]:
    """Returns the architecture's billions of multiply-adds, including those that the fast path saves."""
    layer_counts: list[int] = []

    def count_layer(layer: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> None:
        layer_counts.append(_as_the_paper_counts(layer, inputs, output))

    for module in model.modules():
        module.register_forward_hook(count_layer)
    model.defers = False  # type: ignore[assignment]
    # Fused attention is invisible to the counter.
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            model(pages)
    finally:
        torch.backends.mha.set_fastpath_enabled(True)
    return {
        "paper_gflops": round(sum(layer_counts) / 1e9, 2),
        "gflops": round(counter.get_total_flops() / 2e9, 2),
    }


def _as_the_paper_counts(layer: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> int:
    """Returns a layer's multiply-adds by MMDetection's counter.

    That counter misses attention, matrix products and deformable convolution.
    """
    if isinstance(layer, nn.Conv2d):
        folded_norm = 2 * isinstance(layer, FoldedConv2d)
        return output.numel() * (layer.weight[0].numel() + (layer.bias is not None) + folded_norm)
    if isinstance(layer, nn.ConvTranspose2d):
        return inputs[0].numel() * layer.weight[0].numel() + output.numel()
    if isinstance(layer, nn.Linear):
        return output.numel() * layer.in_features
    if isinstance(layer, _NORMS):
        return 2 * output.numel()
    return 0
