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
from detectron2.structures import Instances

from benchmarks import peer, sparsedoc_side
from benchmarks.cases import away_from_kinks, gradient_sample, seeded_weights
from benchmarks.families import FAMILIES, Family, swin_settings
from sparsedoc.checkpoint.renaming import TRUNK, native_names
from sparsedoc.checkpoint.weights import Weights, load_whole
from sparsedoc.common.messages import text_table

RECORDINGS = peer.ROOT / "tests" / "modeling" / "recorded"
TOLERANCES = {"boxes (pixels)": 0.02, "scores": 1e-4, "losses (relative)": 1e-4, "gradients (relative)": 0.02}


class Case(NamedTuple):
    """A model and the pages on which the two frameworks are compared."""

    family: Family
    sizes: list  # Each page's (height, width).
    # How many values of each gradient are compared. It is 0 for a model whose training samples at random.
    gradient_values: int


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
_LARGE = [[1035, 800], [1030, 790]]
_SMALL = [[600, 500], [580, 490]]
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
    """Returns MMDetection's recorded outputs for one of the `SMALL` cases."""
    return json.loads(gzip.decompress((RECORDINGS / f"{name}.json.gz").read_bytes()))


def record(name: str, outputs: dict) -> None:
    """Stores MMDetection's outputs for the tests, rounded to float32's precision to keep them small."""
    rounded = json.loads(json.dumps(outputs), parse_float=lambda text: float(f"{float(text):.7g}"))
    (RECORDINGS / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(rounded).encode(), mtime=0))


def differences(case: Case, theirs: dict) -> dict[str, float]:
    """Returns the largest difference of each kind in `TOLERANCES` between our outputs and theirs."""
    _, model = sparsedoc_side.build(case.family.config, case.family.overrides(device="cpu"), None)
    weights = seeded_weights(theirs["shapes"])
    _load(model, weights)
    pages = sparsedoc_side.batch(case.sizes, model)
    with torch.no_grad():
        found = [output["instances"] for output in model.eval()(pages)]
    gaps_by_page = [_detection_gaps(*pair) for pair in zip(found, theirs["detections"], strict=True)]
    gaps = np.max(gaps_by_page, axis=0).tolist()
    if case.gradient_values:
        _load(model, away_from_kinks(weights))
        losses = model.train()(pages)
        sum(losses.values()).backward()
        ratios = [losses[_loss_name(name)].item() / value for name, value in theirs["losses"].items()]
        gaps.append(max(abs(ratio - 1) for ratio in ratios))
        gaps.append(_gradient_gap(model, theirs, case.gradient_values))
    return dict(zip(TOLERANCES, gaps, strict=False))


def _load(model: torch.nn.Module, weights: dict) -> None:
    load_whole(model, Weights("seeded", {name: torch.from_numpy(value) for name, value in weights.items()}))


def _detection_gaps(ours: Instances, theirs: dict) -> tuple[float, float]:
    """Returns the largest differences on one page, in a box's side and in a score."""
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
    """Returns our name for one of MMDetection's losses."""
    match = re.fullmatch(r"s(\d)\.loss_(\w+)", theirs)
    if match is None:
        return theirs.replace("bbox", "box_reg")
    stage, kind = match.groups()
    name = {"cls": "loss_ce", "bbox": "loss_bbox", "iou": "loss_giou"}[kind]
    is_last_stage = stage == "5"
    return name if is_last_stage else f"{name}_{stage}"


def _gradient_gap(model: torch.nn.Module, theirs: dict, count: int) -> float:
    """Returns the largest relative difference in any parameter's gradient."""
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
    """Prints the differences, and fails if any of them is above its tolerance."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(FULL)}")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    cases = SMALL if options.record else FULL
    found = {}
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
            record(name, theirs)
        found[name] = differences(case, theirs)
    rows = []
    for name, gaps in found.items():
        cells = [f"{gaps[kind]:.1e}" if kind in gaps else "–" for kind in TOLERANCES]
        rows.append([name, *cells])
    rows.append(["allowed", *(f"{limit:.0e}" for limit in TOLERANCES.values())])
    print(text_table(["", *TOLERANCES], rows))
    if not all(gap <= TOLERANCES[kind] for gaps in found.values() for kind, gap in gaps.items()):
        sys.exit("The models disagree.")


if __name__ == "__main__":
    main()
