"""Compares models with MMDetection's under the same weights, in float32.

./run python -m benchmarks.parity [NAME...]   full-size models, live
./run python -m benchmarks.parity --record    rewrite the small cases that the tests replay
"""

import argparse
import gzip
import json
import re
import sys
from typing import NamedTuple

import numpy as np
import torch

from benchmarks import peer, sparsedoc_side
from benchmarks.cases import away_from_kinks, gradient_sample, seeded_weights
from benchmarks.families import FAMILIES, Family, swin_settings
from sparsedoc.checkpoint.renaming import TRUNK, native_names
from sparsedoc.checkpoint.weights import Weights, load_whole
from sparsedoc.common.messages import text_table

RECORDINGS = peer.ROOT / "tests" / "modeling" / "recorded"
TOLERANCES = {"boxes (pixels)": 0.02, "scores": 1e-4, "losses (relative)": 1e-4, "gradients (relative)": 0.02}


class Case(NamedTuple):
    family: Family
    sizes: list
    gradient_values: int  # of each parameter; 0 where training samples at random, and cannot be compared


_NARROW_RESNET = (
    {
        "MODEL.RESNETS.STEM_OUT_CHANNELS": 8,
        "MODEL.RESNETS.WIDTH_PER_GROUP": 8,
        "MODEL.RESNETS.RES2_OUT_CHANNELS": 32,
    },
    {"model.backbone.base_channels": 8},
)
_FEW_PROPOSALS = (
    {"MODEL.SparseRCNN.NUM_PROPOSALS": 20},
    {"model.rpn_head.num_proposals": 20, "model.test_cfg.rcnn.max_per_img": 20},
)
_LARGE, _SMALL = [[1035, 800], [1030, 790]], [[600, 500], [580, 490]]
FULL = {
    name: Case(FAMILIES[name], _LARGE, 0 if name.startswith("faster") else 2000)
    for name in ("srcnn_r50", "srcnn_swin_t", "yolof_r50", "faster_rcnn_r50")
}
SMALL = {
    "srcnn_r50": Case(
        FAMILIES["srcnn_r50"]
        .changed(*_NARROW_RESNET)
        .changed(*_FEW_PROPOSALS)
        .changed({}, {"model.neck.in_channels": [32, 64, 128, 256]}),
        [[600, 500], [470, 520]],
        16,
    ),
    "srcnn_swin_t": Case(
        FAMILIES["srcnn_swin_t"].changed(*swin_settings(24, [2, 2, 2, 2])).changed(*_FEW_PROPOSALS),
        _SMALL,
        16,
    ),
    "yolof_r50": Case(
        FAMILIES["yolof_r50"].changed(*_NARROW_RESNET).changed({}, {"model.neck.in_channels": 256}),
        _SMALL,
        64,
    ),
}


def recorded(name: str) -> dict:
    return json.loads(gzip.decompress((RECORDINGS / f"{name}.json.gz").read_bytes()))


def differences(case: Case, theirs: dict) -> dict[str, float]:
    """The largest difference of each kind between our model and MMDetection's outputs."""
    _, model = sparsedoc_side.build(case.family.config, case.family.overrides(device="cpu"), None)
    weights = seeded_weights(theirs["shapes"])
    _load(model, weights)
    pages = sparsedoc_side.batch(case.sizes, model)
    with torch.no_grad():
        found = [output["instances"] for output in model.eval()(pages)]
    gaps = np.max(
        [_detection_gaps(*pair) for pair in zip(found, theirs["detections"], strict=True)], axis=0
    ).tolist()
    if case.gradient_values:
        _load(model, away_from_kinks(weights))
        losses = model.train()(pages)
        sum(losses.values()).backward()
        gaps.append(
            max(abs(losses[_loss_name(name)].item() / value - 1) for name, value in theirs["losses"].items())
        )
        gaps.append(_gradient_gap(model, theirs, case.gradient_values))
    return dict(zip(TOLERANCES, gaps, strict=False))


def _load(model: torch.nn.Module, weights: dict) -> None:
    load_whole(model, Weights("seeded", {name: torch.from_numpy(value) for name, value in weights.items()}))


def _detection_gaps(ours: object, theirs: dict) -> tuple[float, float]:
    height, width = ours.image_size
    # MMDetection's Sparse R-CNN does not clip.
    boxes = np.clip(theirs["boxes"], 0, (width, height, width, height))
    visible = (boxes[:, 2:] > boxes[:, :2]).all(1)
    assert len(ours) == visible.sum() > 0
    # Paired by nearness, since nearly equal scores may come in either order.
    distances = np.abs(boxes[visible, None] - ours.pred_boxes.tensor.numpy()).max(2)
    distances[np.array(theirs["labels"])[visible, None] != ours.pred_classes.numpy()] = np.inf
    score_gaps = np.array(theirs["scores"])[visible] - ours.scores.numpy()[distances.argmin(1)]
    return distances.min(1).max(), np.abs(score_gaps).max()


def _loss_name(theirs: str) -> str:
    if found := re.fullmatch(r"s(\d)\.loss_(\w+)", theirs):
        return (
            "loss_"
            + {"cls": "ce", "bbox": "bbox", "iou": "giou"}[found[2]]
            + f"_{found[1]}".removesuffix("_5")
        )
    return theirs.replace("bbox", "box_reg")


def _gradient_gap(model: torch.nn.Module, theirs: dict, count: int) -> float:
    trunk = "backbone.bottom_up." if hasattr(model.backbone, "bottom_up") else "backbone."
    their_names = {ours.replace(TRUNK, trunk): name for name, ours in native_names(theirs["shapes"]).items()}
    # A bias before a batch norm has no gradient, only rounding.
    floor = 0.01 * np.median([np.linalg.norm(values) for values in theirs["gradients"].values()])
    gaps = []
    for name, parameter in model.named_parameters():
        # MMDetection's Swin orders its merging layers differently, and freezes its first output norm.
        if parameter.requires_grad and not re.search(r"\.downsample\.|\.norm0\.", name):
            expected = np.array(theirs["gradients"][their_names[name]])
            difference = gradient_sample(parameter.grad.numpy(), count) - expected
            gaps.append(np.linalg.norm(difference) / max(np.linalg.norm(expected), floor))
    return float(max(gaps))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(FULL)}")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    cases, found = SMALL if options.record else FULL, {}
    for name in options.names or cases:
        case = cases[name]
        theirs = peer.call(
            "mmdetection_side",
            "outputs",
            sizes=case.sizes,
            gradient_values=case.gradient_values,
            **case.family.peer(),
        )
        if options.record:
            rounded = json.loads(json.dumps(theirs), parse_float=lambda text: float(f"{float(text):.7g}"))
            (RECORDINGS / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(rounded).encode(), mtime=0))
        found[name] = differences(case, theirs)
    rows = [
        [name, *(f"{gaps[kind]:.1e}" if kind in gaps else "–" for kind in TOLERANCES)]
        for name, gaps in found.items()
    ]
    print(
        text_table(
            ["", *TOLERANCES], [*rows, ["allowed", *(f"{limit:.0e}" for limit in TOLERANCES.values())]]
        )
    )
    if not all(gap <= TOLERANCES[kind] for gaps in found.values() for kind, gap in gaps.items()):
        sys.exit("The models disagree.")


if __name__ == "__main__":
    main()
