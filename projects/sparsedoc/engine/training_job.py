"""What the user asked of `train_net.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TrainingJob:
    """The options of `sparsedoc train`, which docs/training.md explains.

    Attributes:
        overrides: config keys and their values, in turns.
        num_gpus: the number of processes on each machine, on a CPU too.
    """

    config_file: str | None = None
    overrides: Sequence[str] = ()
    train: Sequence[str] = ()
    val: Sequence[str] = ()
    test: Sequence[str] = ()
    output: Path | None = None
    images: Path | None = None
    classes: Sequence[str] = ()
    rename: Sequence[str] = ()
    class_map: Sequence[str] = ()
    minutes: float | None = None
    eval_only: bool = False
    resume: bool = False
    overwrite: bool = False
    num_gpus: int = 1
    num_machines: int = 1
    machine_rank: int = 0
    dist_url: str = "auto"

    def overrides_key(self, key: str) -> bool:
        """Tells whether the command line sets this config key."""
        return key in self.overrides[::2]
