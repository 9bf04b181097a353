"""Scores and times the starter model beside rapid-layout and Table Transformer.

./run python -m benchmarks.starter CTDAR_TEST MARMOT PUBLAYNET_SAMPLES
"""

import argparse
import statistics
from pathlib import Path

import numpy as np

from benchmarks import peer
from benchmarks.prediction import time_command
from benchmarks.ready_made import THRESHOLD
from dataset_registry import Dataset, read_dataset
from sparsedoc import Detector, starter
from sparsedoc.common.messages import text_table
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.inputs.model_detections import detect_all
from sparsedoc.evaluation.scoring import score
from sparsedoc.inference.detections import Detections, select_detections

DETECTORS = {
    "starter": ["table", "figure", "formula"],
    "rapid_layout": ["table", "figure", "formula"],
    "table_transformer": ["table"],
}


def detections(name: str, truth: Dataset) -> tuple[list[Detections], list[str], list[float]]:
    if name == "starter":
        runtime = Detector.load(device="cpu").runtime
        raw = detect_all(runtime, truth)
        return raw, runtime.card.classes, runtime.card.thresholds
    classes = DETECTORS[name]
    pages = peer.call("ready_made", "detect_pages", detector=name, files=list(truth.pages.files))["pages"]
    raw = [
        Detections(
            np.array([box for _, _, box in page], float).reshape(-1, 4),
            np.array([score for _, score, _ in page], float),
            np.array([classes.index(label) for label, _, _ in page], int),
        )
        for page in ([item for item in page if item[0] in classes] for page in pages)
    ]
    return raw, classes, [THRESHOLD] * len(classes)


def figures(name: str, truth: Dataset) -> dict[str, str]:
    raw, classes, thresholds = detections(name, truth)
    scores = score(Evaluation.from_detections(truth, raw, classes, thresholds))["classes"]
    found = {
        f"{label} {key}": f"{own[key]:.1f}"
        for label, own in scores.items()
        for key in ("weighted_F1", "AP50")
    }
    table = truth.classes.index("table")
    alarms = [
        classes.index("table") in select_detections(own, thresholds).labels
        for page, own in zip(truth, raw, strict=True)
        if all(item["category_id"] != table for item in page["annotations"])
    ]
    return found | {"false alarms on table-free pages": f"{sum(alarms)} of {len(alarms)}"}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("datasets", nargs="+", type=Path)
    datasets = {path: read_dataset(path) for path in parser.parse_args().datasets}
    timed = [
        file for truth in datasets.values() for file in list(truth.pages.files)[:: len(truth) // 10 or 1]
    ]
    columns = {}
    for name in DETECTORS:
        seconds = peer.call("ready_made", "time_pages", detector=name, files=timed)["seconds"]
        columns[name] = {"ms a page": f"{1000 * seconds:.0f}"}
    for name, column in columns.items():
        for path, truth in datasets.items():
            column |= {f"{path.name}: {key}": value for key, value in figures(name, truth).items()}
    print(peer.processor())
    rows = [[key, *(column.get(key, "") for column in columns.values())] for key in columns["starter"]]
    print(text_table(["", *columns], rows))
    whole = statistics.median(time_command(starter.GRAPH, "auto", starter.SAMPLE) for _ in range(5))
    print(f"The whole command on one page of a PDF: {whole:.1f} s")


if __name__ == "__main__":
    main()
