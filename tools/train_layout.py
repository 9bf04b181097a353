"""Builds the layout model's data, trains it and packs it. Run it again to go on after a stop.

./run python -m tools.train_layout SOURCES CTDAR_TRAINING_PAGES [--out DIR] [KEY VALUE ...]

SOURCES has the folders tagged, untagged and fonts, which docs/layout-training.md describes.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.synthetic.writing import generate
from tools.ctdar_split import write_ctdar_split
from tools.layout_data.tagged import write_tagged
from tools.layout_data.untagged import write_untagged
from tools.packing import pack

_CONFIG = Path(__file__).with_name("layout_training.yaml")
_GENERATED_VALIDATION_SHARE = 0.01


def build_data(sources: Path, ctdar: Path, out: Path, pages: int) -> tuple[dict[Path, int], list[Path]]:
    """Makes what is missing of the data.

    Returns:
        The training sets, each with how often it comes in an epoch, and the validation sets.
    """
    corpus = out / "corpus.txt"
    if not corpus.exists():
        write_tagged([sources / "tagged"], out)
    untagged = out / "untagged-train.json"
    if not untagged.exists():
        write_untagged([sources / "untagged"], untagged)
    ctdar_train, ctdar_val = write_ctdar_split(ctdar, out)

    def generated(name: str, count: int, seed: int) -> Path:
        labels = out / name / "annotations.json"
        if not labels.exists():
            cores = os.cpu_count() or 1
            generate(out / name, count, seed, None, cores, layout=True, text=corpus, fonts=sources / "fonts")
        return labels

    generated_train = generated("generated-train", pages, seed=1)
    generated_val = generated("generated-val", round(_GENERATED_VALIDATION_SHARE * pages) + 1, seed=0)
    train = {generated_train: 1, out / "tagged-train.json": 1, untagged: 2, ctdar_train: 4}
    val = [generated_val, out / "tagged-val.json", ctdar_val]
    return train, [labels for labels in val if labels.exists()]  # A few tagged documents give none.


def train(repeats: dict[Path, int], val: Sequence[Path], folder: RunFolder, settings: Sequence[str]) -> None:
    """Trains as `train_net.py --resume` does, unless the run has finished."""
    if folder.results.exists():
        return
    job = TrainingJob(
        str(_CONFIG),
        ["DATASETS.REPEATS", str(list(repeats.values())), *settings],
        train=list(map(str, repeats)),
        val=list(map(str, val)),
        output=folder.path,
        resume=True,
    )
    run_job(job)


def main() -> None:
    """Trains and packs the layout model as the command line asks."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", type=Path)
    parser.add_argument("ctdar", type=Path)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--out", type=Path, default=Path("out/layout"))
    parser.add_argument("--generated-pages", type=int, default=30_000)
    options = parser.parse_intermixed_args()
    repeats, val = build_data(options.sources, options.ctdar, options.out, options.generated_pages)
    folder = RunFolder(options.out / "run")
    train(repeats, val, folder, options.settings)
    pack(folder.model, options.out / "layout.safetensors", list(map(str, val)), thresholds={})


if __name__ == "__main__":
    main()
