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
    """Writes a COCO file and a file of detections for `count` pages, and returns their paths.

    A page has ten objects and 100 detections: three near each object, and 70 elsewhere with low scores.
    """
    random = np.random.default_rng(0)
    # The first ten boxes of a page are its objects, and the other 70 are its false detections.
    boxes = random.uniform((0, 0, 30, 10), (350, 600, 250, 150), (count, 80, 4))
    labels = random.integers(1, 6, (count, 80))
    sources = np.r_[np.arange(10).repeat(3), np.arange(10, 80)]
    found_boxes = (boxes[:, sources] + random.normal(0, 2, (count, 100, 4))).clip(1).round(2)
    any_scores = random.random((count, 100))
    low_scores = random.random((count, 100)) ** 4 * 0.6
    scores = np.where(sources < 10, any_scores, low_scores).round(4)

    images = []
    annotations: list[dict] = []
    detections = []
    for page in range(count):
        images.append({"id": page, "file_name": f"{page}.jpg", "width": 612, "height": 792})
        for label, box in zip(labels[page, :10].tolist(), boxes[page, :10].round(2).tolist(), strict=True):
            annotation = {"id": len(annotations) + 1, "image_id": page, "category_id": label, "bbox": box}
            annotations.append(annotation | {"area": box[2] * box[3], "iscrowd": 0})
        columns = (labels[page, sources].tolist(), found_boxes[page].tolist(), scores[page].tolist())
        for label, box, score in zip(*columns, strict=True):
            detections.append({"image_id": page, "category_id": label, "bbox": box, "score": score})
    categories = [{"id": label, "name": f"class {label}"} for label in range(1, 6)]
    truth = {"info": {}, "categories": categories, "images": images, "annotations": annotations}
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "found.json").write_text(json.dumps(detections))
    return folder / "truth.json", folder / "found.json"


def with_pycocotools(truth: str, found: str) -> dict:
    """Returns the AP that pycocotools gives, and its seconds from reading the files on."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    start = time.perf_counter()
    ground = COCO(truth)
    evaluation = COCOeval(ground, ground.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {"seconds": time.perf_counter() - start, "AP": 100 * evaluation.stats[0]}


def with_sparsedoc(truth: str, found: str) -> dict:
    """Returns our AP, and the seconds for all our scores from reading the files on."""
    from dataset_registry import ClassChoice
    from sparsedoc.evaluation.inputs.outside_detections import evaluate_file
    from sparsedoc.evaluation.scoring import score

    start = time.perf_counter()
    scores = score(evaluate_file(Path(found), truth, None, ClassChoice(), (), None))
    return {"seconds": time.perf_counter() - start, "AP": scores["AP"]}


def main() -> None:
    """Prints the time of each side, and of the whole `evaluate` command."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=11_000)
    print(peer.processor())
    with tempfile.TemporaryDirectory() as folder:
        truth, found = write_files(Path(folder), parser.parse_args().pages)
        theirs = peer.call("scoring", "with_pycocotools", truth=truth, found=found)
        ours = peer.call("scoring", "with_sparsedoc", truth=truth, found=found)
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
