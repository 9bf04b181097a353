"""The real use in a few minutes: run the starter model on a PDF, and teach it a class of your own."""

import json
import logging
from pathlib import Path

from dataset_registry import ClassChoice
from sparsedoc import starter
from sparsedoc.common.messages import text_table
from sparsedoc.documents.drawing import save_contact_sheet
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.engine.training_job import Job
from sparsedoc.evaluation.inputs.model_detections import evaluate_exported
from sparsedoc.evaluation.scoring import Scores, score
from sparsedoc.inference.detector import Detector
from sparsedoc.synthetic.writing import generate

logger = logging.getLogger(__name__)
_NEW_CLASS = "signature"
_GENRES = {"letter": 5, "form": 2, "paper": 2}
_TRAINING_PAGES, _TEST_PAGES = 72, 40
# Smaller pages buy more steps.
_SETTINGS = ("INPUT.MIN_SIZE_TRAIN", "384", "INPUT.MIN_SIZE_TEST", "384", "TEST.MAX_VALIDATIONS", "1")
_SIDE = 560


def run_demo(output: Path, minutes: float) -> None:
    folder, pages = RunFolder(output), output / "generated-pages"
    if not pages.exists():  # Only an earlier demo may be replaced.
        folder.check_is_free(resume=False)
    before = Detector.load()
    logger.info("The starter model on %s:", starter.SAMPLE.name)
    drawings = []
    for page in before.predict(starter.SAMPLE):
        logger.info("  page %d: %s", page.page, ", ".join(item.label for item in page.objects) or "nothing")
        drawings.append(page.draw(_SIDE))

    logger.info(
        "It does not know the class %s. Teaching it from %d generated pages.", _NEW_CLASS, _TRAINING_PAGES
    )
    train = generate(pages / "train", _TRAINING_PAGES, seed=101, genres=_GENRES)
    test = generate(pages / "test", _TEST_PAGES, seed=102, genres=_GENRES)
    classes = [*before.classes, _NEW_CLASS]
    run_job(
        Job(
            "configs/custom/starter.yaml",
            _SETTINGS,
            train=[str(train)],
            test=[str(test)],
            classes=classes,
            output=output,
            minutes=minutes,
            overwrite=True,
        )
    )
    after = Detector.load(folder.model)
    drawings += [page.draw(_SIDE) for page in after.predict(starter.SAMPLE)]
    save_contact_sheet(drawings, output / "detections.png", columns=len(drawings) // 2)
    old = _ap50(score(evaluate_exported(starter.GRAPH, str(test), None, ClassChoice(), ())))
    new = _ap50(json.loads(folder.results.read_text())["datasets"]["test"])
    rows = [[name, old.get(name, "unknown"), figure] for name, figure in new.items()]
    logger.info(
        "AP50 on %d other generated pages:\n%s", _TEST_PAGES, text_table(["", "before", "after"], rows)
    )
    logger.info("See the PDF before and after in %s", output / "detections.png")


def _ap50(scores: Scores) -> dict[str, str]:
    return {name: f"{own['AP50']:.0f}" for name, own in scores["classes"].items() if own["AP50"] is not None}
