"""Generated pages on which the starting model shows what it knows, since the user's may hold no table."""

import logging
import math
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from dataset_registry import Dataset, read_dataset
from sparsedoc.common.class_names import classes_not_in
from sparsedoc.common.errors import InputError
from sparsedoc.common.extras import require_extra
from sparsedoc.data.loader import TrainingPages
from sparsedoc.engine.distillation import REPLAYED
from sparsedoc.engine.distributed_inference import detect_pages
from sparsedoc.engine.schedule import Schedule
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.scoring import score
from sparsedoc.inference.detections import select_detections
from sparsedoc.modeling.batching import Page

logger = logging.getLogger(__name__)
_SEED = 1000  # Far from the seeds of the starter's own training pages.
_PAGES_A_MINUTE = 120  # About as many as a CPU replays, so that a short run generates no more than it uses.
_HELD_OUT_SHARE = 0.15
_NOTABLE_LOSS = 5.0  # In points of F1. On a few dozen pages, a single object is worth two or three.


class Replay:
    """Adds generated pages to each batch, and holds some out to check the kept classes at the end."""

    def __init__(self, cfg: CfgNode, pages: Dataset, held_out: Dataset, classes: Sequence[str]) -> None:
        self._cfg = cfg
        self._held_out = held_out
        self._classes = list(classes)
        replay_cfg = cfg.clone()
        replay_cfg.SOLVER.IMS_PER_BATCH = _pages_a_step(cfg)
        replay_cfg.DATASETS.REPEATS = ()
        # The teacher labels them, so the generator's own labels are left out.
        self._pages = TrainingPages(replay_cfg, [pages.with_classes([])], classes)

    def batches(self, first_step: int) -> Generator[list[Page], None, None]:
        """Yields this rank's generated pages for each step."""
        with closing(self._pages.batches(first_step)) as batches:
            for batch in batches:
                yield [page | {REPLAYED: True} for page in batch]

    def report(
        self, kept: Sequence[str], before: nn.Module, after: nn.Module, thresholds: Sequence[float]
    ) -> None:
        """Logs the kept classes' F1 on the held-out pages, and warns of any class that has fallen."""
        _, rows = self._held_out.object_index()
        present = [self._held_out.classes[label] for label in np.unique(self._held_out.objects.labels[rows])]
        checked = classes_not_in(kept, classes_not_in(kept, present))
        if not checked:
            return
        old = self._f1_scores(before, checked, thresholds)
        new = self._f1_scores(after, checked, thresholds)
        changes = ", ".join(f"{name} {old[name]:.0f} to {new[name]:.0f}" for name in checked)
        logger.info("F1 of the kept classes on %d generated pages went: %s.", len(self._held_out), changes)
        fallen = [name for name in checked if old[name] - new[name] > _NOTABLE_LOSS]
        if fallen:
            logger.warning(
                "The new model may be worse at %s than the starting one. Compare the two on pages of your "
                "own; to keep more, train for longer or raise SOLVER.REPLAY.RATIO.",
                ", ".join(fallen),
            )

    def _f1_scores(
        self, model: nn.Module, classes: list[str], thresholds: Sequence[float]
    ) -> dict[str, float]:
        # Selecting among all classes first counts the objects that a new class takes away.
        raw = detect_pages(self._cfg, model, self._held_out)
        found = [select_detections(page, thresholds) for page in raw]
        scores = score(
            Evaluation.from_detections(self._held_out.with_classes(classes), found, self._classes, thresholds)
        )
        return {name: figures["F1"]["0.50"] for name, figures in scores["classes"].items()}


def generate_replay(cfg: CfgNode, schedule: Schedule, classes: Sequence[str], scratch: Path) -> Replay | None:
    """Generates as many pages as the run can use into the folder `scratch`. Returns None for no replay."""
    if not cfg.SOLVER.REPLAY.PAGES:
        return None
    try:
        require_extra("generate", "Replay")
    except InputError as error:
        logger.warning("%s. Without it, a kept class fades unless your pages show it.", error)
        return None
    from sparsedoc.synthetic.writing import generate  # It needs that extra.

    if schedule.seconds:
        usable = math.ceil(_PAGES_A_MINUTE * schedule.seconds / 60)
    else:
        usable = schedule.steps * _pages_a_step(cfg)
    count = min(cfg.SOLVER.REPLAY.PAGES, usable)
    logger.info("Generating %d pages to replay.", count)
    pages = read_dataset(generate(scratch / "replayed", count, _SEED))
    held_out = read_dataset(generate(scratch / "held-out", math.ceil(_HELD_OUT_SHARE * count), _SEED + 1))
    return Replay(cfg, pages, held_out, classes)


def _pages_a_step(cfg: CfgNode) -> int:
    """Returns how many pages are replayed beside each batch. Every rank gets as many, and at least one."""
    ranks = comm.get_world_size()
    return ranks * math.ceil(cfg.SOLVER.REPLAY.RATIO * cfg.SOLVER.IMS_PER_BATCH / ranks)
