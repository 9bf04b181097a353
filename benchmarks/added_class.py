"""Adds the class signature to the starter model, and scores its own three classes before and after.

./run python -m benchmarks.added_class MARMOT [--out DIR] [KEY VALUE ...]

The training pages are generated letters that label only signatures and show no figure or formula.
"""

import argparse
from pathlib import Path

from benchmarks import peer
from dataset_registry import Dataset, read_dataset
from dataset_registry.writing import write_coco
from sparsedoc import starter
from sparsedoc.common.messages import text_table
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.inputs.model_detections import detect_all
from sparsedoc.evaluation.scoring import score
from sparsedoc.inference.detections import select_detections
from sparsedoc.inference.pytorch import PyTorchRuntime
from sparsedoc.synthetic.writing import generate

_LETTERS = {"letter": 1}


def fine_tune(out: Path, settings: list[str]) -> Path:
    """Trains with `starter.yaml`, or goes on after a stop, and returns the model."""
    run = RunFolder(out / "run")
    if not run.results.exists():
        letters = read_dataset(generate(out / "letters", 100, seed=201, genres=_LETTERS))
        labels = out / "signatures.json"
        write_coco(letters.with_classes(["signature"]), labels)
        run_job(
            TrainingJob(
                "configs/custom/starter.yaml", settings, train=[str(labels)], output=run.path, resume=True
            )
        )
    return run.model


def class_scores(model: Path, truth: Dataset) -> dict[str, dict]:
    """Scores the objects that `predict` would give, so that one which a new class takes away is a miss."""
    runtime = PyTorchRuntime.load(model, "cpu", "auto")
    card = runtime.card
    if not set(card.classes) & set(truth.classes):
        return {}
    found = [select_detections(page, card.thresholds) for page in detect_all(runtime, truth)]
    return score(Evaluation.from_detections(truth, found, card.classes, card.thresholds))["classes"]


def main() -> None:
    """Prints each class's F1 at an IoU of 0.5, and its weighted F1, before and after."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("marmot", type=Path)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--out", type=Path, default=Path("out/added-class"))
    options = parser.parse_intermixed_args()
    model = fine_tune(options.out, options.settings)
    letters = read_dataset(generate(options.out / "test-letters", 60, seed=202, genres=_LETTERS))
    mixed = read_dataset(generate(options.out / "test-mixed", 150, seed=203))
    datasets = {
        "60 generated letters": letters.with_classes(["signature"]),
        "150 generated pages": mixed.with_classes(["table", "figure", "formula"]),
        "Marmot": read_dataset(options.marmot),
    }
    rows = []
    for name, truth in datasets.items():
        before = class_scores(starter.WEIGHTS, truth)
        for label, after in class_scores(model, truth).items():
            sides = [before.get(label), after]
            f1 = [f"{side['F1']['0.50']:.1f}" if side else "" for side in sides]
            weighted = [f"{side['weighted_F1']:.1f}" if side else "" for side in sides]
            rows.append([name, label, str(after["objects"]), *f1, *weighted])
    print(peer.processor())
    print(
        text_table(["Pages", "Class", "Objects", "F1 before", "after", "Weighted F1 before", "after"], rows)
    )


if __name__ == "__main__":
    main()
