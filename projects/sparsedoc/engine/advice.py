"""Telling the user when a finished run has not given what it could, and what to change."""

import logging
import math
from collections.abc import Sequence

from detectron2.config import CfgNode

from sparsedoc.checkpoint.model_file import ModelInfo
from sparsedoc.engine.trainer import Trainer

logger = logging.getLogger(__name__)
_GOOD_AP = 90.0  # Above this, there is little left to gain.
_POOR_AP = 10.0
_STEEP_RISE = 5.0  # points of AP over the last third of the validations
_FEWEST_STEPS = 100  # No config converges in fewer.
_SHORT_SHARE = 1 / 3  # of the config's own schedule


def advise(
    cfg: CfgNode, trainer: Trainer, history: Sequence[float], best: ModelInfo, new: Sequence[str]
) -> None:
    """Warns if the starting weights won, and if the run ended long before it converged.

    Args:
        history: the AP of each validation after step 0.
        new: the classes that the starting weights did not know.
    """
    if best.iteration == 0:
        logger.warning(
            "Training did not beat the starting weights on the validation pages (AP %.1f against %.1f), "
            "so the saved model has the starting weights%s. Check the labels, add pages, train for longer "
            "or lower SOLVER.BASE_LR. The last weights are in checkpoint.pth.",
            max(history, default=0),
            best.validation_ap,
            f" and has not learned {', '.join(new)}" if new else "",
        )
    if trainer.out_of_patience:
        return
    pages = len(trainer.pages.order.groups)
    planned_views = max(cfg.SOLVER.EPOCHS * pages, cfg.SOLVER.MIN_PAGE_VIEWS)
    planned_steps = math.ceil(planned_views / cfg.SOLVER.IMS_PER_BATCH)
    sign = sign_of_early_end(trainer.iter, planned_steps, history)
    if sign is None:
        return
    steps = max(planned_steps, 3 * trainer.iter, 3 * _FEWEST_STEPS)
    if cfg.SOLVER.MINUTES:
        longer = f"--minutes {math.ceil(trainer.elapsed / 60 * steps / trainer.iter)}"
    else:
        longer = f"SOLVER.MAX_ITER {steps}"
    logger.warning(
        "The run seems to have ended long before converging: %s. To go on: "
        "sparsedoc train --resume --output %s %s",
        sign,
        cfg.OUTPUT_DIR,
        longer,
    )


def sign_of_early_end(steps: int, planned_steps: int, history: Sequence[float]) -> str | None:
    """Returns the reason to think that more steps would give a much better model, or None.

    Args:
        planned_steps: the length that the config asks for, which a time budget overrules.
    """
    best = max(history, default=0)
    if best >= _GOOD_AP:
        return None
    if steps < _SHORT_SHARE * planned_steps:
        return f"it took {steps:,} of the {planned_steps:,} steps that its config plans"
    if steps < _FEWEST_STEPS:
        return f"it took only {steps} steps"
    earlier = history[: 2 * len(history) // 3]
    if earlier and history[-1] - max(earlier) >= _STEEP_RISE:
        return f"validation AP was still rising, from {max(earlier):.1f} to {history[-1]:.1f}"
    if best < _POOR_AP:
        return f"validation AP reached only {best:.1f} (check the labels too)"
    return None
