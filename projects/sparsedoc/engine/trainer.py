"""The training loop. Everything besides the step itself is a Detectron2 hook."""

import math
import time
from contextlib import closing
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.engine import TrainerBase
from detectron2.utils import comm
from detectron2.utils.events import EventStorage
from torch import nn

from sparsedoc.common.errors import InputError, StoppedBySignal
from sparsedoc.common.signals import handling_stop_signals
from sparsedoc.data.loader import TrainingPages
from sparsedoc.engine.schedule import Schedule
from sparsedoc.engine.step import TrainingStep

_LOSS_MEMORY = 0.9
_DIVERGED = 10  # times the first step's loss


class Trainer(TrainerBase):
    """
    Attributes:
        iter: steps done so far. Hooks see it after the step has been counted.
        elapsed: seconds of training so far, over all stretches of the run. Equal on every rank.
        out_of_patience: set by a hook to end the run early.
    """

    def __init__(self, cfg: CfgNode, model: nn.Module, pages: TrainingPages) -> None:
        super().__init__()
        self.model = model
        self.pages = pages
        self.step = TrainingStep(cfg, model)
        self.schedule = Schedule.from_config(cfg, pages.order.steps_per_epoch)
        self.iter = 0
        self.elapsed = 0.0
        self.out_of_patience = False
        self.stop_signal = 0
        self._received_signal = 0
        self._first_loss = self._recent_loss = 0.0

    @property
    def progress(self) -> float:
        return self.schedule.progress(self.iter, self.elapsed)

    @property
    def finished(self) -> bool:
        return self.progress >= 1 or self.out_of_patience

    def train(self) -> None:
        with (
            EventStorage(self.iter) as self.storage,
            handling_stop_signals(lambda number: setattr(self, "_received_signal", number)),
            closing(self.pages.batches(self.iter)) as self._batches,
        ):
            try:
                self.before_train()
                self._started = time.monotonic() - self.elapsed
                while not (self.finished or self.stop_signal):
                    self.before_step()
                    self.run_step()
                    self.after_step()
            finally:
                self.after_train()
        if not self.finished:
            raise StoppedBySignal(self.stop_signal)

    def run_step(self) -> None:
        # Seeding each step lets a resumed run draw the same dropout as an unbroken one.
        seed = np.random.SeedSequence([self.pages.order.seed, self.iter, comm.get_rank()])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        rate = self.schedule.rate(self.iter, self.elapsed)
        asked = time.monotonic()
        batch = next(self._batches)
        figures = {"data_time": time.monotonic() - asked}
        try:
            figures |= self.step(batch, rate)
        except FloatingPointError:  # Detectron2's proposal network meets the overflow before the loss does.
            self._check_for_divergence({"total_loss": math.nan, "gradient_norm": math.nan}, rate)
        # Ranks agree here on the clock and on stopping, so that all take the same decisions.
        reports = comm.all_gather((figures, time.monotonic() - self._started, self._received_signal))
        figures = {name: sum(report[0][name] for report in reports) / len(reports) for name in figures}
        self._check_for_divergence(figures, rate)
        self.iter, self.elapsed, self.stop_signal = (
            self.iter + 1,
            reports[0][1],
            max(report[2] for report in reports),
        )
        self.storage.put_scalars(**figures, time=time.monotonic() - asked)
        self.storage.put_scalar("lr", rate, smoothing_hint=False)

    def _check_for_divergence(self, figures: dict[str, float], rate: float) -> None:
        loss = figures["total_loss"]
        self._first_loss = (
            max(self._first_loss, loss) if self.iter < 10 or not self._first_loss else self._first_loss
        )
        self._recent_loss = _LOSS_MEMORY * self._recent_loss + (1 - _LOSS_MEMORY) * loss
        if not math.isfinite(loss + figures["gradient_norm"]) or self._recent_loss > _DIVERGED * max(
            self._first_loss, 1
        ):
            raise InputError(
                f"training diverged at step {self.iter + 1} (loss {loss:.3g}, gradient norm "
                f"{figures['gradient_norm']:.3g}) "
                f"with the learning rate at {rate:.3g}, on its way to "
                f"{self.schedule.peak_rate:.3g}. Lower SOLVER.BASE_LR; "
                "AdamW wants about 0.0001, SGD about 0.001 for each page of the batch. Nothing has "
                "been saved since the last good checkpoint."
            )

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "elapsed": self.elapsed,
            "losses": (self._first_loss, self._recent_loss),
            "optimizer": self.step.optimizer.state_dict()["state"],
            "optimizer_groups": [len(group["params"]) for group in self.step.optimizer.param_groups],
            "scaler": self.step.scaler.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.elapsed = state["elapsed"]
        self._first_loss, self._recent_loss = state["losses"]
        optimizer = self.step.optimizer
        if state["optimizer_groups"] != [len(group["params"]) for group in optimizer.param_groups]:
            raise InputError(
                "--resume: the optimiser's settings group the parameters differently than in the saved run"
            )
        # The groups' settings come from today's config.
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state["optimizer"]})
        if state["scaler"]:
            self.step.scaler.load_state_dict(state["scaler"])
