"""Times `sparsedoc evaluate --detections` beside pycocotools, both from files, and compares their AP.

./run python -m benchmarks.scoring [--pages 11000]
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


def write_files(folder: Path, count: int) -> tuple[Path, Path]:
    """Ten objects and 100 detections a page: three near each object, the rest anywhere with low scores."""
    random = np.random.default_rng(0)
    boxes, labels = (
        random.uniform((0, 0, 30, 10), (350, 600, 250, 150), (count, 80, 4)),
        random.integers(1, 6, (count, 80)),
    )
    sources = np.r_[np.arange(10).repeat(3), np.arange(10, 80)]
    found = (boxes[:, sources] + random.normal(0, 2, (count, 100, 4))).clip(1).round(2)
    scores = np.where(
        np.arange(100) < 30, random.random((count, 100)), random.random((count, 100)) ** 4 * 0.6
    ).round(4)
    truth = {
        "info": {},
        "categories": [{"id": label, "name": f"class {label}"} for label in range(1, 6)],
        "images": [
            {"id": page, "file_name": f"{page}.jpg", "width": 612, "height": 792} for page in range(count)
        ],
        "annotations": [
            {
                "id": 10 * page + n + 1,
                "image_id": page,
                "category_id": int(labels[page, n]),
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
            }
            for page in range(count)
            for n, box in enumerate(boxes[page, :10].round(2).tolist())
        ],
    }
    results = [
        {"image_id": page, "category_id": label, "bbox": box, "score": score}
        for page in range(count)
        for label, box, score in zip(
            labels[page, sources].tolist(), found[page].tolist(), scores[page].tolist(), strict=True
        )
    ]
    for name, content in (("truth.json", truth), ("found.json", results)):
        (folder / name).write_text(json.dumps(content))
    return folder / "truth.json", folder / "found.json"


def with_pycocotools(truth: str, found: str) -> dict:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    start, ground = time.perf_counter(), COCO(truth)
    evaluation = COCOeval(ground, ground.loadRes(found), "bbox")
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return {"seconds": time.perf_counter() - start, "AP": 100 * evaluation.stats[0]}


def with_sparsedoc(truth: str, found: str) -> dict:
    from dataset_registry import ClassChoice
    from sparsedoc.evaluation.inputs.outside_detections import evaluate_file
    from sparsedoc.evaluation.scoring import score

    start = time.perf_counter()
    scores = score(evaluate_file(Path(found), truth, None, ClassChoice(), (), None))
    return {"seconds": time.perf_counter() - start, "AP": scores["AP"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=11_000)
    print(peer.processor())
    with tempfile.TemporaryDirectory() as folder:
        truth, found = write_files(Path(folder), parser.parse_args().pages)
        theirs, ours = (
            peer.call("scoring", side, truth=truth, found=found)
            for side in ("with_pycocotools", "with_sparsedoc")
        )
        start = time.perf_counter()
        arguments = ["evaluate", "--truth", truth, "--detections", found, "--out", f"{folder}/out"]
        subprocess.run([sys.executable, "-m", "sparsedoc", *arguments], check=True, capture_output=True)
        whole = time.perf_counter() - start
    print(
        f"pycocotools: {theirs['seconds']:.1f} s; AP {theirs['AP']:.6f}, ours differs by "
        f"{abs(ours['AP'] - theirs['AP']):.0e}"
    )
    for name, seconds in (("AP and F1 curves", ours["seconds"]), ("the command, with its report", whole)):
        print(f"sparsedoc, {name}: {seconds:.1f} s, {theirs['seconds'] / seconds:.1f}×")


if __name__ == "__main__":
    main()
