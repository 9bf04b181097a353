"""Times opening a COCO file of PubLayNet's size, and loading pages, beside Detectron2's own code.

./run python -m benchmarks.data [--pages 340000]

At full size it needs 2 GB of disk and, for Detectron2, about 16 GB of memory.
"""

import argparse
import itertools
import os
import tempfile
import time
from pathlib import Path

from benchmarks import peer
from benchmarks.drawn_pages import write_drawn_pages
from benchmarks.large_dataset import write_large_dataset
from sparsedoc.common.messages import text_table

CONFIG = "configs/base/srcnn.yaml"


def open_with_detectron2(annotations: str) -> dict:
    """Times Detectron2's own reader and loader, up to the first batch."""
    from detectron2.data import build_detection_train_loader
    from detectron2.data.datasets import register_coco_instances

    from sparsedoc.config import load_config

    register_coco_instances("set", {}, annotations, annotations.removesuffix(".json"))
    cfg = load_config(CONFIG, ["DATASETS.TRAIN", "set", "DATALOADER.NUM_WORKERS", "0"])
    start = time.perf_counter()
    next(iter(build_detection_train_loader(cfg)))
    return {"seconds": time.perf_counter() - start}


def open_with_sparsedoc(annotations: str, workers: int) -> dict:
    """Times our reader and loader up to the first batch, with the checks and the validation split."""
    from sparsedoc.config import load_config
    from sparsedoc.data.loader import TrainingPages
    from sparsedoc.engine.datasets import training_data

    cfg = load_config(CONFIG, ["DATASETS.TRAIN", annotations, "DATALOADER.NUM_WORKERS", str(workers)])
    start = time.perf_counter()
    data = training_data(cfg)
    next(TrainingPages(cfg, list(data.train.values()), data.classes).batches(0))
    return {"seconds": time.perf_counter() - start}


def load_pages(annotations: str, ours: bool, workers: int) -> dict:
    """Returns the seconds for each page that our training loader, or Detectron2's, takes."""
    from detectron2.data import build_detection_train_loader

    from dataset_registry import read_dataset
    from dataset_registry.catalog import register_dataset
    from sparsedoc.config import load_config
    from sparsedoc.data.loader import TrainingPages
    from sparsedoc.engine.machine import tune_process

    cfg = load_config(CONFIG, ["DATASETS.TRAIN", "set", "DATALOADER.NUM_WORKERS", str(workers)])
    dataset = read_dataset(annotations)
    register_dataset("set", dataset)
    if ours:
        tune_process()
        batches = TrainingPages(cfg, [dataset], dataset.classes).batches(0)
    else:
        batches = iter(build_detection_train_loader(cfg))
    next(batches)
    start = time.perf_counter()
    pages = sum(map(len, itertools.islice(batches, 50)))
    return {"seconds": (time.perf_counter() - start) / pages}


def print_opening_times(folder: Path, pages: int) -> None:
    """Prints the time to the first batch on a large dataset, which is written into `folder`."""
    annotations = write_large_dataset(folder, pages)
    runs = {"Detectron2": peer.call("data", "open_with_detectron2", annotations=annotations)}
    # The first of our runs fills the cache that the later ones read.
    for name, workers in (("first run", 0), ("later run", 0), ("later run, 8 workers", 8)):
        run = peer.call("data", "open_with_sparsedoc", annotations=annotations, workers=workers)
        runs[f"sparsedoc, {name}"] = run
    rows = []
    for name, run in runs.items():
        speed = runs["Detectron2"]["seconds"] / run["seconds"]
        rows.append([name, f"{run['seconds']:.1f}", f"{speed:.1f}×", f"{run['peak_gb']:.2f}"])
    print(peer.processor(), f"\n{pages:,} pages, {annotations.stat().st_size / 1e9:.2f} GB")
    print(text_table(["to the first batch", "seconds", "speed", "peak GB"], rows))


def print_loader_speeds(annotations: Path | str) -> None:
    """Prints how many pages a second each loader gives, without and with workers."""
    rows = []
    for workers in (0, 2):
        theirs = peer.call("data", "load_pages", annotations=annotations, ours=False, workers=workers)[
            "seconds"
        ]
        ours = peer.call("data", "load_pages", annotations=annotations, ours=True, workers=workers)["seconds"]
        rows.append([workers, f"{1 / theirs:.0f}", f"{1 / ours:.0f}", f"{theirs / ours:.1f}×"])
    print(text_table(["workers", "Detectron2, pages/s", "sparsedoc, pages/s", "speed"], rows))


def main() -> None:
    """Runs both comparisons in a temporary folder, with an empty cache."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=340_000)
    parser.add_argument("--loader-set", help="a dataset for the loader's timing; otherwise drawn pages")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPARSEDOC_CACHE"] = f"{folder}/cache"
        print_opening_times(Path(folder, "large"), options.pages)
        small = options.loader_set or write_drawn_pages(Path(folder, "small"), 64, seed=0, size=(816, 1056))
        print_loader_speeds(small)


if __name__ == "__main__":
    main()
