"""The commands that fill a table, and which of them are already done."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dataset_registry.builtin import BUILTIN
from sparsedoc.common.errors import InputError
from sparsedoc.common.setting_pairs import setting_pairs
from sparsedoc.studies.paper import TABLES, Row, Table


class Step(NamedTuple):
    folder: Path
    arguments: list[str]  # of `sparsedoc`

    @property
    def results(self) -> Path:
        return self.folder / "results.json"


@dataclass(frozen=True)
class Study:
    name: str
    out: Path
    train: Sequence[str] = ()
    val: Sequence[str] = ()
    test: Sequence[str] = ()
    minutes: float | None = None
    settings: Sequence[str] = ()
    num_gpus: int = 1

    def __post_init__(self) -> None:
        setting_pairs(self.settings)
        if self.name not in TABLES:
            raise InputError(f"there is no table {self.name!r}; choose from {', '.join(TABLES)}")
        if (self.train or self.name == "small") and not (self.train and self.test):
            raise InputError("a study on your own pages needs both --train and --test")

    @property
    def table(self) -> Table:
        return TABLES[self.name]

    def rows(self) -> list[Row]:
        """With other pages to train on, each model is trained once, and scored on each test set."""
        rows = self.table.rows
        if not self.test:
            return list(rows)
        firsts = {(row.model, "" if self.train else row.config): row for row in reversed(rows)}
        # Table 11's figures belong to pairs of datasets, so they have no place beside other pairs.
        return [
            row._replace(test=test, paper=() if self.name == "11" else row.paper)
            for row in rows
            if row in firsts.values()
            for test in self.test
        ]

    def departures(self) -> list[str]:
        """How this differs from the paper's set-up, in words."""
        sets = {"trained on": self.train, "validated on": self.val, "tested on": self.test}
        said = [f"{verb} {', '.join(map(short_name, entries))}" for verb, entries in sets.items() if entries]
        said += [f"{self.minutes:g} minutes for each model"] if self.minutes else []
        return said + ([f"with {' '.join(self.settings)}"] if self.settings else [])

    def training(self, row: Row) -> Step:
        options = [*_repeated("--train", self.train), *_repeated("--val", self.val)]
        options += ["--minutes", f"{self.minutes:g}"] if self.minutes else []
        # Tables share the runs that they have in common, but never one made with other options.
        variant = _digest([*options, *self.settings]) if options or self.settings else ""
        folder = self.out / "runs" / f"{row.config.replace('/', '-')}{variant}"
        return self._step(
            folder,
            "--config-file",
            f"configs/{row.config}.yaml",
            "--resume",
            *options,
            *self.settings,
            "DATASETS.TEST",
            "()",
        )

    def evaluation(self, row: Row) -> Step:
        run, test = self.training(row).folder, _absolute(row.test)
        name = re.sub(r"\W+", "-", short_name(test)) + ("" if test in BUILTIN else _digest([test]))
        return self._step(
            run / f"on-{name}",
            "--eval-only",
            "--test",
            test,
            *self.settings,
            "MODEL.WEIGHTS",
            str(run / "model.safetensors"),
        )

    def _step(self, folder: Path, *arguments: str) -> Step:
        return Step(folder, ["train", "--output", str(folder), "--num-gpus", str(self.num_gpus), *arguments])

    def jobs(self) -> Iterator[list[Step]]:
        """For each model, its steps that are not done, in order. Jobs do not depend on one another."""
        rows = self.rows()
        for config in dict.fromkeys(row.config for row in rows):
            own = [row for row in rows if row.config == config]
            if steps := [
                step
                for step in (self.training(own[0]), *map(self.evaluation, own))
                if not step.results.exists()
            ]:
                yield steps


def short_name(dataset: str) -> str:
    path = Path(dataset)
    is_generic = path.stem.lower() in (
        "train",
        "val",
        "valid",
        "test",
        "annotations",
    ) or path.name.startswith("_")
    return f"{path.parent.name}/{path.name}".lstrip("/") if is_generic else path.name


def _absolute(dataset: str) -> str:
    return dataset if dataset in BUILTIN else str(Path(dataset).resolve())


def _repeated(option: str, datasets: Sequence[str]) -> list[str]:
    return [part for dataset in datasets for part in (option, _absolute(dataset))]


def _digest(parts: list[str]) -> str:
    return "-" + hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:6]
