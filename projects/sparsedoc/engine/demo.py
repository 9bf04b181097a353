"""The whole product in a few minutes, on pages that it draws itself."""

import logging
from pathlib import Path

from sparsedoc.data.drawn_pages import write_drawn_pages
from sparsedoc.documents.drawing import save_contact_sheet
from sparsedoc.engine.job import Job
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.inference.detector import Detector

logger = logging.getLogger(__name__)
_CONFIG = "configs/custom/srcnn_tiny.yaml"
# Drawn pages are plain enough to be read small, which buys more steps.
_SETTINGS = ("INPUT.MIN_SIZE_TRAIN", "224", "INPUT.MIN_SIZE_TEST", "224", "TEST.MAX_VALIDATIONS", "4")


def run_demo(output: Path, minutes: float) -> None:
    folder = RunFolder(output)
    pages = output / "drawn-pages"
    if not pages.exists():  # Only an earlier demo may be replaced.
        folder.check_is_free(resume=False)
    logger.info("Drawing pages in %s", pages)
    train, test = (
        write_drawn_pages(pages / "train", 400, seed=1),
        write_drawn_pages(pages / "test", 40, seed=2),
    )
    run_job(
        Job(
            _CONFIG,
            _SETTINGS,
            train=[str(train)],
            test=[str(test)],
            output=output,
            minutes=minutes,
            overwrite=True,
        )
    )
    shown = Detector.load(folder.model).predict(sorted(test.parent.glob("*.jpg"))[:8])
    save_contact_sheet([page.draw(560) for page in shown], output / "detections.png")
    logger.info("These scores are on generated pages. See the detections in %s", output / "detections.png")
