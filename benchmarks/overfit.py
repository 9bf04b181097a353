"""Shows that each family of models learns: a narrow version overfits four pages of a dataset.

./run python -m benchmarks.overfit PATH [NAME...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import peer
from dataset_registry import read_dataset
from dataset_registry.writing import write_coco

NARROW = {
    "INPUT.MIN_SIZE_TRAIN": 192,
    "INPUT.MIN_SIZE_TEST": 192,
    "INPUT.RANDOM_FLIP": "none",
    "INPUT.RANDOM_SHIFT": 0,
    "MODEL.WEIGHTS": "",
    "MODEL.PIXEL_STD": [58.0] * 3,
    "MODEL.BACKBONE.FREEZE_AT": 0,
    "MODEL.CBNET.LEAD_FREEZE_AT": 0,
    "MODEL.RESNETS.DEPTH": 50,
    "MODEL.RESNETS.NORM": "BN",
    "MODEL.RESNETS.STEM_OUT_CHANNELS": 16,
    "MODEL.RESNETS.RES2_OUT_CHANNELS": 32,
    "MODEL.RESNETS.NUM_GROUPS": 2,
    "MODEL.RESNETS.WIDTH_PER_GROUP": 8,
    "MODEL.SWIN.EMBED_DIM": 24,
    "MODEL.SWIN.DEPTHS": [2, 2, 2, 2],
    "MODEL.SWIN.DROP_PATH_RATE": 0,
    "MODEL.FPN.OUT_CHANNELS": 32,
    "MODEL.RPN.PRE_NMS_TOPK_TRAIN": 200,
    "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": 32,
    "MODEL.ROI_BOX_HEAD.CONV_DIM": 32,
    "MODEL.ROI_BOX_HEAD.FC_DIM": 128,
    "MODEL.ROI_MASK_HEAD.CONV_DIM": 16,
    "MODEL.YOLOF.WIDTH": 64,
    "MODEL.SparseRCNN.HIDDEN_DIM": 32,
    "MODEL.SparseRCNN.DIM_DYNAMIC": 16,
    "MODEL.SparseRCNN.DIM_FEEDFORWARD": 128,
    "MODEL.SparseRCNN.NUM_PROPOSALS": 10,
    "SOLVER.OPTIMIZER": "ADAMW",
    "SOLVER.BASE_LR": 0.001,
    "SOLVER.BACKBONE_MULTIPLIER": 1,
    "SOLVER.IMS_PER_BATCH": 4,
    "SOLVER.PAGES_PER_PASS": 0,
    "SOLVER.DROPS": 0.85,
    "TEST.MAX_VALIDATIONS": 2,
}
STEPS = {
    "iiit_ar_13k/faster_rcnn_r50": 200,
    "iiit_ar_13k/mask_rcnn_r50": 200,
    "iiit_ar_13k/cascade_mask_rcnn_r50": 200,
    "iiit_ar_13k/db_faster_rcnn_r50": 200,
    "iiit_ar_13k/db_swin_t_mask_rcnn": 400,
    "iiit_ar_13k/db_swin_s_cascade_mask_rcnn": 300,
    "iiit_ar_13k/yolof_r50": 600,
    "iiit_ar_13k/srcnn_swin_t": 800,
    "publaynet/cdecnet": 200,
}


def overfit(name: str, pages: Path, output: Path) -> dict:
    """Trains a narrow version of the named config on the pages, and returns its scores on them."""
    command = [sys.executable, peer.ROOT / "train_net.py", "--config-file", f"configs/{name}.yaml"]
    command += ["--train", pages, "--output", output]
    for key, value in (NARROW | {"SOLVER.MAX_ITER": STEPS[name]}).items():
        command += [key, str(value)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return json.loads((output / "results.json").read_text())["datasets"]["val"]


def main() -> None:
    """Prints each model's scores and training time."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path")
    parser.add_argument("names", nargs="*", default=list(STEPS))
    options = parser.parse_args()
    print(peer.processor())
    with tempfile.TemporaryDirectory() as folder:
        pages = Path(folder, "pages.json")
        write_coco(read_dataset(options.path).take(np.arange(4)), pages)
        for name in options.names:
            start = time.perf_counter()
            scores = overfit(name, pages, Path(folder, name))
            seconds = time.perf_counter() - start
            print(f"{name}: AP50 {scores['AP50']:.1f}, AP {scores['AP']:.1f}, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
