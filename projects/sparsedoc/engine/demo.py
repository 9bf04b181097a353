"""The whole product in a few minutes, on pages that it draws itself."""

import logging
from pathlib import Path

import numpy as np

from dataset_registry import read_dataset
from sparsedoc.checkpoint.weights import load_whole, read_weights
from sparsedoc.config import load_config
from sparsedoc.data.drawn_pages import write_drawn_pages
from sparsedoc.documents.drawing import draw_boxes, save_contact_sheet
from sparsedoc.documents.images import Size, read_image
from sparsedoc.engine.detecting import detect_pages
from sparsedoc.engine.job import Job
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.runs import run_job
from sparsedoc.engine.settings import model_for
from sparsedoc.inference.detections import select_detections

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
    _draw_detections(folder.model, test, output / "detections.png")
    logger.info("These scores are on generated pages. See the detections in %s", output / "detections.png")


def _draw_detections(model_file: Path, annotations: Path, sheet: Path) -> None:
    cfg, weights = load_config(_CONFIG, _SETTINGS), read_weights(str(model_file))
    assert weights.info is not None
    model = model_for(cfg, len(weights.info.classes))
    load_whole(model, weights)
    pages = read_dataset(annotations).take(np.arange(8))
    thumbnails = []
    for file, size, raw in zip(
        pages.pages.files, pages.pages.sizes, detect_pages(cfg, model, pages), strict=True
    ):
        found = zip(*select_detections(raw, weights.info.thresholds), strict=True)
        boxes = [(box, label, f"{weights.info.classes[label]} {score:.2f}") for box, score, label in found]
        thumbnails.append(draw_boxes(read_image(Path(file)), Size(*size), boxes))
    save_contact_sheet(thumbnails, sheet)
