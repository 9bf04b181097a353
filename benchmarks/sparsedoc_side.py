"""This project's side of each comparison, through the code that `train_net.py` runs."""

import torch
from detectron2.config import CfgNode
from detectron2.structures import Boxes, Instances, PolygonMasks
from detectron2.utils.events import EventStorage

from benchmarks.cases import CLASSES, median_seconds, seeded_pages
from dataset_registry import read_dataset
from sparsedoc.checkpoint.weights import load_whole, read_weights
from sparsedoc.config import load_config
from sparsedoc.engine.distributed_inference import detect_pages
from sparsedoc.engine.machine import tune_process
from sparsedoc.engine.step import TrainingStep
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.scoring import score
from sparsedoc.modeling import YOLOF
from sparsedoc.modeling.building import model_for


def build(config: str, settings: list[str], checkpoint: str | None) -> tuple[CfgNode, torch.nn.Module]:
    """Returns the config and its model, with the checkpoint's weights if one is given."""
    cfg = load_config(config, settings)
    model = model_for(cfg, CLASSES)
    if checkpoint is not None:
        load_whole(model, read_weights(checkpoint))
    return cfg, model


def batch(sizes: list, model: torch.nn.Module) -> list[dict]:
    """Returns seeded pages of these (height, width) as the model's input, with their objects."""
    pages = []
    for page in seeded_pages(sizes):
        instances = Instances(page["pixels"].shape[:2])
        instances.gt_boxes = Boxes(torch.from_numpy(page["boxes"]))
        instances.gt_classes = torch.from_numpy(page["labels"])
        # Each mask is its box, as a polygon of four corners.
        instances.gt_masks = PolygonMasks([[box[[0, 1, 2, 1, 2, 3, 0, 3]]] for box in page["boxes"]])
        pixels = torch.from_numpy(page["pixels"])
        pixels = pixels.flip(2) if isinstance(model, YOLOF) else pixels  # It takes BGR.
        pages.append({"image": pixels.permute(2, 0, 1), "instances": instances})
    return pages


def time_training(
    config: str, settings: list[str], checkpoint: str | None, sizes: list, repeats: int
) -> dict:
    """Returns the median seconds of a training step on pages of these (height, width)."""
    tune_process()
    cfg, model = build(config, settings, checkpoint)
    step = TrainingStep(cfg, model)
    pages = batch(sizes, model)
    with EventStorage():
        return {"seconds": median_seconds(lambda: step(pages, rate=1e-9), repeats)}


def time_evaluation(
    config: str, settings: list[str], checkpoint: str, annotations: str, repeats: int
) -> dict:
    """Returns the seconds a page for preparing the model, decoding, resizing, the model and scoring."""
    tune_process()
    cfg, model = build(config, settings, checkpoint)
    pages = read_dataset(annotations)
    classes = [*pages.classes, *map(str, range(CLASSES))][:CLASSES]

    def evaluate() -> dict:
        return score(
            Evaluation.from_detections(pages, detect_pages(cfg, model, pages), classes, [0.5] * CLASSES)
        )

    return {"seconds": median_seconds(evaluate, repeats) / len(pages)}
