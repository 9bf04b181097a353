"""Trains the starter model, and puts it into the package. Run it again to go on after a stop.

./run python -m tools.train_starter CTDAR_TRAINING_PAGES [--out DIR]
"""

import argparse
import os
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium

from sparsedoc import starter
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.layouts import document
from sparsedoc.synthetic.typesetting import typeset
from sparsedoc.synthetic.writing import generate
from tools.ctdar_split import VALIDATION_PAGES, write_ctdar_split
from tools.packing import pack

# These replace the thresholds that each round's validation chooses. They were set during development,
# from scores on cTDaR's validation pages and on Marmot.
THRESHOLDS = {"table": 0.5, "figure": 0.5, "formula": 0.5}


class Round(NamedTuple):
    """A schedule of its own, on newly generated pages, from the weights of the round before."""

    generated_pages: int
    real_repeats: int
    settings: str


ROUNDS = [
    Round(5000, 3, "SOLVER.MAX_ITER 3200"),
    Round(6000, 7, "SOLVER.MAX_ITER 3000 SOLVER.BASE_LR 0.0005 INPUT.MIN_SIZE_TRAIN [416,448,480,512]"),
]


def generated(folder: Path, count: int, seed: int) -> str:
    """Returns the COCO file of a folder of generated pages, and generates them if it is absent."""
    if not (folder / "annotations.json").exists():
        generate(folder, count, seed, processes=os.cpu_count() or 1)
    return str(folder / "annotations.json")


def train(ctdar: Path, out: Path) -> Path:
    """Runs the rounds that have not finished, and returns the last one's model."""
    real_train, real_val = write_ctdar_split(ctdar, out)
    start: list[str] = []
    for number, (pages, repeats, settings) in enumerate(ROUNDS, 1):
        folder = RunFolder(out / f"round-{number}")
        if not folder.results.exists():
            job = TrainingJob(
                str(Path(__file__).with_name("starter_training.yaml")),
                [*settings.split(), "DATASETS.REPEATS", f"[1, {repeats}]", "SEED", str(number), *start],
                train=[generated(folder.path / "generated", pages, number), str(real_train)],
                val=[generated(out / "generated-val", 2 * VALIDATION_PAGES, 0), str(real_val)],
                classes=list(THRESHOLDS),
                output=folder.path,
                resume=True,
            )
            run_job(job)
        start = ["MODEL.WEIGHTS", str(folder.model)]
    return folder.model


def write_sample() -> None:
    """Writes the three-page PDF that the demo and the tests run the starter on."""
    sample = pdfium.PdfDocument.new()
    for genre, seed in (("paper", 4), ("report", 3), ("letter", 0)):
        sample.import_pages(pdfium.PdfDocument(typeset(document(Chance(f"sample {seed}"), genre))), [0])
    for page in sample:  # The links that mark the objects.
        while pdfium.raw.FPDFPage_RemoveAnnot(page, 0):
            pass
    sample.save(starter.SAMPLE)


def main() -> None:
    """Trains and packs the starter model as the command line asks."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctdar", type=Path)
    parser.add_argument("--out", type=Path, default=Path("out/starter"))
    options = parser.parse_args()
    model = train(options.ctdar, options.out)
    calibration = [str(options.out / "generated-val"), str(options.out / "ctdar-val.json")]
    pack(model, starter.WEIGHTS, calibration, THRESHOLDS)
    if not starter.SAMPLE.exists():  # The tests know what is on its pages.
        write_sample()


if __name__ == "__main__":
    main()
