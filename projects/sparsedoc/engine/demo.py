"""The real use in a few minutes: run the starter model on a PDF, and teach it a class of your own."""

import json
import logging
from pathlib import Path

from PIL import Image

from dataset_registry import ClassChoice
from sparsedoc import Detector, starter
from sparsedoc.common.errors import InputError
from sparsedoc.common.messages import text_table
from sparsedoc.common.output_folder import EarlierFiles
from sparsedoc.config import load_config
from sparsedoc.documents.drawing import write_contact_sheet
from sparsedoc.engine.earlier_runs import find_earlier_files
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.evaluation.inputs.model_detections import evaluate_model
from sparsedoc.evaluation.scoring import Scores, score
from sparsedoc.synthetic.writing import generate

logger = logging.getLogger(__name__)
_NEW_CLASS = "signature"
_GENRES = {"letter": 5, "form": 2, "paper": 2}
_TRAINING_PAGES = 72
_TEST_PAGES = 40
# Smaller pages buy more steps.
_SETTINGS = ("INPUT.MIN_SIZE_TRAIN", "384", "INPUT.MIN_SIZE_TEST", "384", "TEST.MAX_VALIDATIONS", "1")
_PAGES_FOLDER = "generated-pages"
_SHEET_FILE = "detections.png"
_DRAWING_SIDE = 560


def run_demo(output: Path, minutes: float) -> None:
    """Runs the demo in the folder `output`, where it replaces only what an earlier demo wrote."""
    folder = RunFolder(output, _find_earlier_demo_files)
    sheet = output / _SHEET_FILE
    _check_holds_no_other_run(folder)
    folder.output.check_replaceable(sheet)

    before = Detector.load()
    logger.info("The starter model on %s:", starter.SAMPLE.name)
    drawings = []
    for page in before.predict(starter.SAMPLE):
        logger.info("  page %d: %s", page.page, ", ".join(item.label for item in page.objects) or "nothing")
        drawings.append(page.draw(_DRAWING_SIDE))

    logger.info(
        "It does not know the class %s. Teaching it from %d generated pages.", _NEW_CLASS, _TRAINING_PAGES
    )
    with folder.held():
        train = generate(output / _PAGES_FOLDER / "train", _TRAINING_PAGES, seed=101, genres=_GENRES)
        test = generate(output / _PAGES_FOLDER / "test", _TEST_PAGES, seed=102, genres=_GENRES)
    job = TrainingJob(
        "configs/custom/starter.yaml",
        _SETTINGS,
        train=[str(train)],
        test=[str(test)],
        classes=[*before.classes, _NEW_CLASS],
        output=output,
        minutes=minutes,
        overwrite=True,
    )
    run_job(job)

    _draw_before_and_after(drawings, folder, sheet)
    old = _ap50(score(evaluate_model(starter.GRAPH, str(test), None, ClassChoice(), (), bare=True)))
    new = _ap50(json.loads(folder.results.read_bytes())["datasets"]["test"])
    rows = [[name, old.get(name, "unknown"), figure] for name, figure in new.items()]
    table = text_table(["", "before", "after"], rows)
    logger.info("AP50 on %d other generated pages:\n%s", _TEST_PAGES, table)
    logger.info("See the PDF before and after in %s", sheet)


def _check_holds_no_other_run(folder: RunFolder) -> None:
    folder.check_can_train(resume=False, overwrite=True)
    if _holds_a_demo(folder.path):
        return
    for file in (folder.checkpoint, folder.model, folder.results):
        if file.exists():
            raise InputError(f"{folder.path}: already holds a run's {file.name}. Choose another --output")


def _holds_a_demo(path: Path) -> bool:
    """Tells whether the run in the folder was trained on a demo's pages."""
    try:
        datasets = load_config(RunFolder(path).config).DATASETS.TRAIN
    except InputError:
        return False
    return any(Path(str(entry)).match(f"{_PAGES_FOLDER}/train/annotations.json") for entry in datasets)


def _find_earlier_demo_files(path: Path) -> EarlierFiles:
    """Recognises a demo's files in a folder that has no ledger: a run's, and the contact sheet."""
    run = find_earlier_files(path)
    files = list(run.files)
    if RunFolder(path).results in files and _holds_a_demo(path):
        files.append(path / _SHEET_FILE)
    return EarlierFiles(files, run.logs)


def _draw_before_and_after(before: list[Image.Image], folder: RunFolder, sheet: Path) -> None:
    after = [page.draw(_DRAWING_SIDE) for page in Detector.load(folder.model).predict(starter.SAMPLE)]
    with folder.output.open(sheet) as file:
        write_contact_sheet([*before, *after], file, "PNG", columns=len(before))


def _ap50(scores: Scores) -> dict[str, str]:
    return {name: f"{own['AP50']:.0f}" for name, own in scores["classes"].items() if own["AP50"] is not None}
