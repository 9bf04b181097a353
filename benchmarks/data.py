"""Times opening a COCO file of PubLayNet's size, and loading pages, beside Detectron2's own code.

./run python -m benchmarks.data [--pages 340000]

At full size it needs 2 GB of disk and, for Detectron2, about 16 GB of memory.
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import peer
from benchmarks.drawn_pages import write_drawn_pages
from sparsedoc.common.messages import text_table

CONFIG = "configs/base/srcnn.yaml"


def write_large_set(folder: Path, count: int) -> Path:
    """9.7 boxes a page, each with a polygon of five to thirteen points. Images are links to a few files."""
    write_drawn_pages(folder / "originals", 20, seed=0)
    originals, random = sorted((folder / "originals").glob("*.jpg")), np.random.default_rng(0)
    (folder / "train").mkdir()
    images = [
        {"file_name": f"PMC{page // 3}_{page % 3:05}.jpg", "height": 792, "id": 3 * page, "width": 612}
        for page in range(count)
    ]
    for page, image in enumerate(images):
        os.link(originals[page % 20], folder / "train" / image["file_name"])
    shapes = [
        json.dumps(
            {
                "segmentation": [random.uniform(0, 600, 2 * random.integers(5, 14)).round(2).tolist()],
                "area": random.uniform(1e3, 1e5),
            }
        )[:-1]
        for _ in range(1000)
    ]
    boxes = random.uniform(10, 300, (int(9.7 * count), 4)).round(2)
    categories = [
        {"id": n, "name": name} for n, name in enumerate(["text", "title", "list", "table", "figure"], 1)
    ]
    with (folder / "train.json").open("w") as file:
        file.write(json.dumps({"images": images, "categories": categories})[:-1] + ', "annotations": [')
        for row, box in enumerate(boxes):
            fields = f'"iscrowd": 0, "image_id": {3 * int(row / 9.7)}, "bbox": {box.tolist()}'
            fields += f', "category_id": {row % 5 + 1}, "id": {row}'
            file.write(f"{', ' if row else ''}{shapes[row % 1000]}, {fields}}}")
        file.write("]}")
    return folder / "train.json"


def open_with_detectron2(annotations: str) -> dict:
    from detectron2.data import build_detection_train_loader
    from detectron2.data.datasets import register_coco_instances

    from sparsedoc.config import load_config

    register_coco_instances("set", {}, annotations, annotations.removesuffix(".json"))
    cfg, start = (
        load_config(CONFIG, ["DATASETS.TRAIN", "set", "DATALOADER.NUM_WORKERS", "0"]),
        time.perf_counter(),
    )
    next(iter(build_detection_train_loader(cfg)))
    return {"seconds": time.perf_counter() - start}


def open_with_sparsedoc(annotations: str, workers: int) -> dict:
    """Up to the first batch, with the checks and the validation split."""
    from sparsedoc.config import load_config
    from sparsedoc.data.loader import TrainingPages
    from sparsedoc.engine.datasets import training_data

    cfg, start = (
        load_config(CONFIG, ["DATASETS.TRAIN", annotations, "DATALOADER.NUM_WORKERS", str(workers)]),
        time.perf_counter(),
    )
    data = training_data(cfg)
    next(TrainingPages(cfg, list(data.train.values()), data.classes).batches(0))
    return {"seconds": time.perf_counter() - start}


def load_pages(annotations: str, ours: bool, workers: int) -> dict:
    from detectron2.data import build_detection_train_loader

    from dataset_registry import read_dataset
    from dataset_registry.catalog import register_dataset
    from sparsedoc.config import load_config
    from sparsedoc.data.loader import TrainingPages
    from sparsedoc.engine.machine import tune_process

    cfg, dataset = (
        load_config(CONFIG, ["DATASETS.TRAIN", "set", "DATALOADER.NUM_WORKERS", str(workers)]),
        read_dataset(annotations),
    )
    register_dataset("set", dataset)
    if ours:
        tune_process()
    batches = (
        TrainingPages(cfg, [dataset], dataset.classes).batches(0)
        if ours
        else iter(build_detection_train_loader(cfg))
    )
    next(batches)
    start = time.perf_counter()
    pages = sum(map(len, itertools.islice(batches, 50)))
    return {"seconds": (time.perf_counter() - start) / pages}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=340_000)
    parser.add_argument("--loader-set", help="a dataset for the loader's timing; otherwise drawn pages")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPARSEDOC_CACHE"] = f"{folder}/cache"
        large = write_large_set(Path(folder, "large"), options.pages)
        runs = {
            "Detectron2": peer.call("data", "open_with_detectron2", annotations=large),
            "sparsedoc, first run": peer.call("data", "open_with_sparsedoc", annotations=large, workers=0),
            "sparsedoc, later run": peer.call("data", "open_with_sparsedoc", annotations=large, workers=0),
            "sparsedoc, later run, 8 workers": peer.call(
                "data", "open_with_sparsedoc", annotations=large, workers=8
            ),
        }
        base = runs["Detectron2"]["seconds"]
        rows = [
            [name, f"{run['seconds']:.1f}", f"{base / run['seconds']:.1f}×", f"{run['peak_gb']:.2f}"]
            for name, run in runs.items()
        ]
        print(peer.processor(), f"\n{options.pages:,} pages, {large.stat().st_size / 1e9:.2f} GB")
        print(text_table(["to the first batch", "seconds", "speed", "peak GB"], rows))
        small = options.loader_set or write_drawn_pages(Path(folder, "small"), 64, seed=0, size=(816, 1056))
        rows = []
        for workers in (0, 2):
            theirs, ours = (
                peer.call("data", "load_pages", annotations=small, ours=side, workers=workers)["seconds"]
                for side in (False, True)
            )
            rows.append([workers, f"{1 / theirs:.0f}", f"{1 / ours:.0f}", f"{theirs / ours:.1f}×"])
        print(text_table(["workers", "Detectron2, pages/s", "sparsedoc, pages/s", "speed"], rows))


if __name__ == "__main__":
    main()
