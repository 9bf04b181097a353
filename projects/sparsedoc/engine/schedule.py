"""How long a run lasts and how its rate changes, as a function of the step and the clock.

There is no state to save, so a run that is resumed with more epochs follows the new schedule.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from detectron2.config import CfgNode

from sparsedoc.config.checks import rate_drops

_LONGEST_WARMUP = 0.1  # of the run, so that a warm-up meant for COCO does not swallow a short one


@dataclass(frozen=True)
class Schedule:
    """A run's length and its learning rate.

    Attributes:
        steps: the run's length, unless it has a time budget.
        seconds: the time budget, or 0 for none.
        drops: when the rate is multiplied by `gamma`, as fractions of the run. A cosine has none.
        warmup_factor: the fraction of the rate at which the warm-up starts.
    """

    steps: int
    seconds: float
    peak_rate: float
    cosine: bool
    drops: Sequence[float]
    gamma: float
    warmup_steps: float
    warmup_factor: float
    warmup_linear: bool

    @classmethod
    def from_config(cls, cfg: CfgNode, steps_per_epoch: int) -> "Schedule":
        """Returns the config's schedule, scaled from `SOLVER.REFERENCE_BATCH` to the batch in use."""
        solver = cfg.SOLVER
        ratio = solver.IMS_PER_BATCH / (solver.REFERENCE_BATCH or solver.IMS_PER_BATCH)
        by_epochs = max(solver.EPOCHS * steps_per_epoch, solver.MIN_PAGE_VIEWS / solver.IMS_PER_BATCH)
        return cls(
            steps=math.ceil(by_epochs) if solver.EPOCHS else solver.MAX_ITER,
            seconds=60 * solver.MINUTES,
            # The usual rules: SGD's rate goes with the batch, Adam's with its square root.
            peak_rate=solver.BASE_LR * (ratio if solver.OPTIMIZER == "SGD" else math.sqrt(ratio)),
            cosine=solver.LR_SCHEDULER_NAME == "WarmupCosineLR",
            drops=rate_drops(cfg) or [step / solver.MAX_ITER for step in solver.STEPS],
            gamma=solver.GAMMA,
            warmup_steps=solver.WARMUP_ITERS / ratio,
            warmup_factor=solver.WARMUP_FACTOR,
            warmup_linear=solver.WARMUP_METHOD == "linear",
        )

    def progress(self, step: int, elapsed: float) -> float:
        """Returns how much of the run is done, from 0 to 1, after `step` steps in `elapsed` seconds."""
        return min(1.0, elapsed / self.seconds if self.seconds else step / self.steps)

    def rate(self, step: int, elapsed: float) -> float:
        """Returns the learning rate after `step` steps in `elapsed` seconds."""
        progress = self.progress(step, elapsed)
        if self.cosine:
            factor = (1 + math.cos(math.pi * progress)) / 2
        else:
            factor = self.gamma ** sum(progress >= drop for drop in self.drops)
        warmup_done = max(step / self.warmup_steps, progress / _LONGEST_WARMUP) if self.warmup_steps else 1
        if warmup_done < 1:
            rise = (1 - self.warmup_factor) * warmup_done if self.warmup_linear else 0
            factor *= self.warmup_factor + rise
        return self.peak_rate * factor
