"""The training loop. Everything besides the step itself is a Detectron2 hook."""

import math
import time
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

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
from sparsedoc.engine.distillation import LOSS_PREFIX, Distillation
from sparsedoc.engine.replay import Replay
from sparsedoc.engine.schedule import Schedule
from sparsedoc.engine.step import TrainingStep

_LOSS_MEMORY = 0.9
_OPENING_STEPS = 10
_DIVERGED = 10  # times the highest loss of the opening steps


class _RankReport(NamedTuple):
    """What each rank tells the others after a step."""

    figures: dict[str, float]
    elapsed: float
    signal: int


class Trainer(TrainerBase):
    """Runs training steps until the schedule ends, a hook ends the run, or a signal arrives.

    Attributes:
        iter: steps done so far. Hooks see it after the step has been counted.
        elapsed: seconds of training so far, over all stretches of the run. Equal on every rank.
        out_of_patience: set by a hook to end the run early.
        stop_signal: the number of a signal that any rank has received, or 0.
        replay: if set, its pages are added to each batch.
    """

    def __init__(
        self, cfg: CfgNode, model: nn.Module, pages: TrainingPages, distillation: Distillation | None = None
    ) -> None:
        """
        Args:
            distillation: wraps `model` in a run that keeps classes which its pages do not label.
        """
        super().__init__()
        self.model = model
        self.pages = pages
        self.distillation = distillation
        self.replay: Replay | None = None
        self.step = TrainingStep(cfg, model if distillation is None else distillation)
        self.schedule = Schedule.from_config(cfg, pages.order.steps_per_epoch)
        self.iter = 0
        self.elapsed = 0.0
        self.out_of_patience = False
        self.stop_signal = 0
        self._received_signal = 0
        self._opening_loss = 0.0
        self._recent_loss = 0.0

    @property
    def progress(self) -> float:
        """How much of the run is done, from 0 to 1."""
        return self.schedule.progress(self.iter, self.elapsed)

    @property
    def finished(self) -> bool:
        """Whether the run has come to its end, as opposed to being stopped."""
        return self.progress >= 1 or self.out_of_patience

    def train(self) -> None:
        """Trains to the end, or raises `StoppedBySignal` once the hooks have saved the run."""
        with ExitStack() as stack:
            self.storage = stack.enter_context(EventStorage(self.iter))
            stack.enter_context(handling_stop_signals(self._note_signal))
            sources = [source for source in (self.pages, self.replay) if source is not None]
            self._streams = [stack.enter_context(closing(source.batches(self.iter))) for source in sources]
            stack.callback(self.after_train)
            self.before_train()
            self._started = time.monotonic() - self.elapsed
            while not (self.finished or self.stop_signal):
                self.before_step()
                self.run_step()
                self.after_step()
        if not self.finished:
            raise StoppedBySignal(self.stop_signal)

    def run_step(self) -> None:
        """Learns from one batch, and records its losses."""
        # Seeding each step lets a resumed run draw the same dropout as an unbroken one.
        seed = np.random.SeedSequence([self.pages.order.seed, self.iter, comm.get_rank()])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        rate = self.schedule.rate(self.iter, self.elapsed)
        began = time.monotonic()
        batch = [page for stream in self._streams for page in next(stream)]
        figures = {"data_time": time.monotonic() - began}
        try:
            figures |= self.step(batch, rate)
        except FloatingPointError:  # Detectron2's proposal network meets the overflow before the loss does.
            self._check_for_divergence({"total_loss": math.nan, "gradient_norm": math.nan}, rate)
        # Ranks agree here on the clock and on stopping, so that all take the same decisions.
        reports = comm.all_gather(
            _RankReport(figures, time.monotonic() - self._started, self._received_signal)
        )
        figures = {name: sum(report.figures[name] for report in reports) / len(reports) for name in figures}
        self._check_for_divergence(figures, rate)
        self.iter += 1
        self.elapsed = reports[0].elapsed
        self.stop_signal = max(report.signal for report in reports)
        self.storage.put_scalars(**figures, time=time.monotonic() - began)
        self.storage.put_scalar("lr", rate, smoothing_hint=False)

    def _note_signal(self, number: int) -> None:
        self._received_signal = number

    def _check_for_divergence(self, figures: dict[str, float], rate: float) -> None:
        # Distillation's losses start from zero, so their rise is no sign of divergence.
        distilled = sum(value for name, value in figures.items() if name.startswith(LOSS_PREFIX))
        loss = figures["total_loss"] - distilled
        norm = figures["gradient_norm"]
        if self.iter < _OPENING_STEPS or not self._opening_loss:
            self._opening_loss = max(self._opening_loss, loss)
        self._recent_loss = _LOSS_MEMORY * self._recent_loss + (1 - _LOSS_MEMORY) * loss
        has_soared = self._recent_loss > _DIVERGED * max(self._opening_loss, 1)
        if has_soared or not math.isfinite(loss + norm):
            raise InputError(
                f"training diverged at step {self.iter + 1} (loss {loss:.3g}, gradient norm {norm:.3g}) "
                f"with the learning rate at {rate:.3g}, on its way to {self.schedule.peak_rate:.3g}. "
                "Lower SOLVER.BASE_LR; AdamW wants about 0.0001, SGD about 0.001 for each page of the batch. "
                "Nothing has been saved since the last good checkpoint."
            )

    def state_dict(self) -> dict[str, Any]:
        """Returns all that a resumed run needs besides the model's weights."""
        state = super().state_dict() | {
            "elapsed": self.elapsed,
            "losses": (self._opening_loss, self._recent_loss),
            "optimizer": self.step.optimizer.state_dict()["state"],
            "optimizer_groups": self._group_sizes(),
            "scaler": self.step.scaler.state_dict(),
        }
        if self.distillation is not None:  # The starting weights may be gone by the time that it resumes.
            state["teacher"] = self.distillation.teacher.state_dict()
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restores what `state_dict` returned."""
        super().load_state_dict(state)
        self.elapsed = state["elapsed"]
        self._opening_loss, self._recent_loss = state["losses"]
        if state["optimizer_groups"] != self._group_sizes():
            raise InputError(
                "--resume: the optimiser's settings group the parameters differently than in the saved run"
            )
        # The groups' settings come from today's config.
        optimizer = self.step.optimizer
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state["optimizer"]})
        if state["scaler"]:
            self.step.scaler.load_state_dict(state["scaler"])
        if self.distillation is not None:
            self.distillation.teacher.load_state_dict(state["teacher"])

    def _group_sizes(self) -> list[int]:
        return [len(group["params"]) for group in self.step.optimizer.param_groups]
