"""MMDetection's side of each comparison, with its default settings. It runs in its own environment."""

from pathlib import Path

import mmcv
import numpy as np
import torch

mmcv.__version__ = "2.1.0"  # MMDetection 3.3 refuses 2.2.0 by its number alone.

import mmdet  # noqa: E402
from mmdet.registry import DATASETS, MODELS  # noqa: E402
from mmdet.structures import DetDataSample  # noqa: E402
from mmdet.structures.mask import BitmapMasks  # noqa: E402
from mmdet.utils import register_all_modules  # noqa: E402
from mmengine import Config  # noqa: E402
from mmengine.dataset import pseudo_collate  # noqa: E402
from mmengine.optim import build_optim_wrapper  # noqa: E402
from mmengine.structures import InstanceData  # noqa: E402

from benchmarks.cases import (  # noqa: E402
    CLASSES,
    away_from_kinks,
    gradient_sample,
    median_seconds,
    seeded_pages,
    seeded_weights,
)

register_all_modules()


def _replace(node: object, changes: dict) -> None:
    """Sets each key of `changes` wherever the config has it."""
    if isinstance(node, list):
        for item in node:
            _replace(item, changes)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in changes:
                node[key] = changes[key]
            else:
                _replace(value, changes)


def _weight_shapes(model: torch.nn.Module) -> dict[str, list[int]]:
    return {
        name: list(value.shape) for name, value in model.state_dict().items() if value.is_floating_point()
    }


def _build(config: str, settings: dict, device: str) -> tuple[Config, torch.nn.Module]:
    cfg = Config.fromfile(Path(mmdet.__file__).parent / ".mim" / "configs" / config)
    cfg.merge_from_dict(settings)
    _replace(cfg.model, {"num_classes": CLASSES})
    model = MODELS.build(cfg.model)
    weights = seeded_weights(_weight_shapes(model))
    model.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()}, strict=False)
    return cfg, model.to(device)


def _batch(sizes: list) -> dict:
    inputs = []
    samples = []
    for page in seeded_pages(sizes):
        size = page["pixels"].shape[:2]
        sample = DetDataSample(metainfo={"img_shape": size, "ori_shape": size, "scale_factor": (1.0, 1.0)})
        sample.gt_instances = InstanceData(
            bboxes=torch.from_numpy(page["boxes"]), labels=torch.from_numpy(page["labels"])
        )
        masks = np.zeros((len(page["boxes"]), *size), np.uint8)
        for mask, (left, top, right, bottom) in zip(masks, page["boxes"].astype(int), strict=True):
            mask[top:bottom, left:right] = 1
        sample.gt_instances.masks = BitmapMasks(masks, *size)
        inputs.append(torch.from_numpy(page["pixels"]).flip(2).permute(2, 0, 1).contiguous())
        samples.append(sample)
    return {"inputs": inputs, "data_samples": samples}


def outputs(config: str, settings: dict, sizes: list, gradient_values: int) -> dict:
    """Returns a model's detections, losses and gradients on seeded pages, and its weights' shapes.

    It keeps `gradient_values` values of each parameter's gradient.
    """
    _, model = _build(config, settings, "cpu")
    with torch.no_grad():
        found = [sample.pred_instances for sample in model.eval().test_step(_batch(sizes))]
    steady = away_from_kinks({name: value.numpy() for name, value in model.state_dict().items()})
    model.load_state_dict({name: torch.from_numpy(value) for name, value in steady.items()})
    model.train()
    losses = model(**model.data_preprocessor(_batch(sizes), True), mode="loss")
    total, logged = model.parse_losses(losses)
    total.backward()
    return {
        "shapes": _weight_shapes(model),
        "detections": [
            {"boxes": one.bboxes.tolist(), "scores": one.scores.tolist(), "labels": one.labels.tolist()}
            for one in found
        ],
        "losses": {name: value.item() for name, value in logged.items() if "loss_" in name},
        "gradients": {
            name: gradient_sample(parameter.grad.numpy(), gradient_values)
            for name, parameter in model.named_parameters()
            if parameter.grad is not None and gradient_values
        },
    }


def save_checkpoint(config: str, settings: dict, path: str) -> dict:
    """Saves the model with its seeded weights, for our side to load."""
    _, model = _build(config, settings, "cpu")
    torch.save({"state_dict": model.state_dict(), "meta": {}}, path)
    return {}


def time_training(config: str, settings: dict, sizes: list, repeats: int, device: str) -> dict:
    """Returns the median seconds of a training step on pages of these (height, width)."""
    cfg, model = _build(config, settings, device)
    cfg.optim_wrapper.optimizer.lr = 1e-9  # Both sides keep the same boxes, and so the same work.
    optimizer = build_optim_wrapper(model.train(), cfg.optim_wrapper)
    batches = [_batch(sizes) for _ in range(repeats + 1)]

    def step() -> float:
        # Reading the loss makes a GPU finish its work.
        return model.train_step(batches.pop(), optimizer)["loss"].item()

    return {"seconds": median_seconds(step, repeats)}


def time_evaluation(config: str, settings: dict, annotations: str, repeats: int, device: str) -> dict:
    """Returns the seconds a page for decoding, resizing and the model.

    Scoring is left out, which favours MMDetection.
    """
    cfg, model = _build(config, settings, device)
    pipeline = [step for step in cfg.test_dataloader.dataset.pipeline if step["type"] != "LoadAnnotations"]
    prefix = {"img": str(Path(annotations).parent)}
    pages = DATASETS.build(
        {
            "type": "CocoDataset",
            "ann_file": annotations,
            "data_prefix": prefix,
            "pipeline": pipeline,
            "test_mode": True,
        }
    )
    loader = torch.utils.data.DataLoader(
        pages, num_workers=2, persistent_workers=True, collate_fn=pseudo_collate
    )
    if hasattr(model, "roi_head"):
        model.roi_head.mask_head = None  # Only boxes are scored, on both sides.
    model.eval()

    @torch.no_grad()
    def evaluate() -> list:
        return [model.test_step(batch)[0].pred_instances.cpu() for batch in loader]

    return {"seconds": median_seconds(evaluate, repeats) / len(pages)}
