"""Compares Sparse R-CNN with MMDetection's under the same weights, in float32.

./run python -m benchmarks.parity            the full ResNet-50 model, live
./run python -m benchmarks.parity --record   rewrite the small case that the tests replay
"""

import argparse
import gzip
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from benchmarks import peer, sparsedoc_side
from benchmarks.cases import gradient_sample, seeded_weights
from sparsedoc.checkpoint.renaming import native_names

CONFIG = "configs/custom/srcnn_r50.yaml"
PEER_CONFIG = "sparse_rcnn/sparse-rcnn_r50_fpn_ms-480-800-3x_coco.py"
RECORDING = peer.ROOT / "tests" / "modeling" / "mmdetection_sparse_rcnn.json.gz"
TOLERANCES = {"boxes (pixels)": 0.02, "scores": 1e-4, "losses (relative)": 1e-4, "gradients (relative)": 0.02}
FULL = {"sizes": [[1035, 800], [800, 700]], "gradient_values": 2000, "ours": [], "theirs": {}}
SMALL = {
    "sizes": [[600, 500], [470, 520]],
    "gradient_values": 16,
    "ours": [
        *("MODEL.RESNETS.STEM_OUT_CHANNELS", "8", "MODEL.RESNETS.WIDTH_PER_GROUP", "8"),
        *("MODEL.RESNETS.RES2_OUT_CHANNELS", "32", "MODEL.SparseRCNN.NUM_PROPOSALS", "20"),
    ],
    "theirs": {
        "model.backbone.base_channels": 8,
        "model.neck.in_channels": [32, 64, 128, 256],
        "model.rpn_head.num_proposals": 20,
        "model.test_cfg.rcnn.max_per_img": 20,
    },
}


def differences(case: dict, theirs: dict) -> dict[str, float]:
    """The largest difference of each kind between our model and MMDetection's recorded outputs."""
    with tempfile.TemporaryDirectory() as folder:
        weights = {name: torch.from_numpy(value) for name, value in seeded_weights(theirs["shapes"]).items()}
        torch.save({"state_dict": weights}, Path(folder, "weights.pth"))
        _, model = sparsedoc_side.build(
            CONFIG, [*case["ours"], "MODEL.DEVICE", "cpu"], f"{folder}/weights.pth"
        )
    pages = sparsedoc_side.batch(case["sizes"])
    with torch.no_grad():
        found = [output["instances"] for output in model.eval()(pages)]
    losses = model.train()(pages)
    sum(losses.values()).backward()
    gaps = [_detection_gaps(*pair) for pair in zip(found, theirs["detections"], strict=True)]
    return {
        "boxes (pixels)": max(gap[0] for gap in gaps),
        "scores": max(gap[1] for gap in gaps),
        "losses (relative)": max(
            abs(losses[_loss_name(name)].item() / value - 1) for name, value in theirs["losses"].items()
        ),
        "gradients (relative)": _gradient_gap(model, theirs["gradients"], case["gradient_values"]),
    }


def _detection_gaps(ours: object, theirs: dict) -> tuple[float, float]:
    height, width = ours.image_size
    boxes = np.clip(theirs["boxes"], 0, (width, height, width, height))  # Only the authors clip.
    visible = (boxes[:, 2:] > boxes[:, :2]).all(1)
    assert len(ours) == visible.sum()
    # Paired by nearness, since nearly equal scores may come in either order.
    distances = np.abs(boxes[visible, None] - ours.pred_boxes.tensor.numpy()).max(2)
    distances[np.array(theirs["labels"])[visible, None] != ours.pred_classes.numpy()] = np.inf
    score_gaps = np.array(theirs["scores"])[visible] - ours.scores.numpy()[distances.argmin(1)]
    return float(distances.min(1).max()), float(np.abs(score_gaps).max())


def _loss_name(theirs: str) -> str:
    stage, _, kind = theirs.removeprefix("s").partition(".loss_")
    return (
        "loss_" + {"cls": "ce", "bbox": "bbox", "iou": "giou"}[kind] + ("" if stage == "5" else f"_{stage}")
    )


def _gradient_gap(model: torch.nn.Module, theirs: dict, count: int) -> float:
    # MMDetection also trains the backbone's norms, so it has gradients that we have not.
    by_our_name = {ours: np.array(theirs[name]) for name, ours in native_names(theirs).items()}
    gaps = []
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            difference = gradient_sample(parameter.grad.numpy(), count) - by_our_name[name]
            gaps.append(np.linalg.norm(difference) / max(np.linalg.norm(by_our_name[name]), 1e-6))
    return float(max(gaps))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--record", action="store_true")
    record = parser.parse_args().record
    case = SMALL if record else FULL
    arguments = {"sizes": case["sizes"], "gradient_values": case["gradient_values"]}
    theirs = peer.call(
        "mmdetection_side", "outputs", config=PEER_CONFIG, settings=case["theirs"], **arguments
    )
    if record:
        rounded = json.loads(json.dumps(theirs), parse_float=lambda text: float(f"{float(text):.7g}"))
        RECORDING.write_bytes(gzip.compress(json.dumps(rounded).encode(), mtime=0))
    found = differences(case, theirs)
    for name, gap in found.items():
        print(f"{name:24}{gap:10.1e}   allowed {TOLERANCES[name]:.0e}")
    sys.exit(0 if all(gap <= TOLERANCES[name] for name, gap in found.items()) else "The models disagree.")


if __name__ == "__main__":
    main()
