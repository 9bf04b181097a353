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

_GENERIC_STEMS = ("train", "val", "valid", "test", "annotations")


class Step(NamedTuple):
    """One `sparsedoc train` command, and the folder that it writes."""

    folder: Path
    arguments: list[str]  # of `sparsedoc`

    @property
    def results(self) -> Path:
        """The file whose presence shows that the step is done."""
        return self.folder / "results.json"


@dataclass(frozen=True)
class Study:
    """One of the paper's tables, with any datasets and settings that the user puts in place of its own."""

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
        """The table as the paper has it."""
        return TABLES[self.name]

    def rows(self) -> list[Row]:
        """Returns the rows to fill. With the user's test sets, each model gets a row for each of them."""
        rows = self.table.rows
        if not self.test:
            return list(rows)
        # Rows that differ only in their datasets come to the same model.
        models: dict[tuple[str, str], Row] = {}
        for row in rows:
            models.setdefault((row.model, "" if self.train else row.config), row)
        replaced = []
        for row in models.values():
            # Table 11's figures belong to pairs of datasets, so they have no place beside other pairs.
            paper = () if self.name == "11" else row.paper
            replaced += [row._replace(test=test, paper=paper) for test in self.test]
        return replaced

    def departures(self) -> list[str]:
        """Returns a phrase for each way in which this differs from the paper's set-up."""
        sets = {"trained on": self.train, "validated on": self.val, "tested on": self.test}
        said = [f"{verb} {', '.join(map(short_name, entries))}" for verb, entries in sets.items() if entries]
        if self.minutes:
            said.append(f"{self.minutes:g} minutes for each model")
        if self.settings:
            said.append(f"with {' '.join(self.settings)}")
        return said

    def training(self, row: Row) -> Step:
        """Returns the step that trains a row's model, or resumes its training."""
        options = [*_repeated("--train", self.train), *_repeated("--val", self.val)]
        options += ["--minutes", f"{self.minutes:g}"] if self.minutes else []
        # Tables share the runs that they have in common, but never one made with other options.
        variant = _digest([*options, *self.settings]) if options or self.settings else ""
        folder = self.out / "runs" / f"{row.config.replace('/', '-')}{variant}"
        options += ["--config-file", f"configs/{row.config}.yaml", "--resume"]
        return self._step(folder, *options, *self.settings, "DATASETS.TEST", "()")

    def evaluation(self, row: Row) -> Step:
        """Returns the step that scores a row's model on its test set."""
        run = self.training(row).folder
        test = _absolute(row.test)
        name = re.sub(r"\W+", "-", short_name(test))
        if test not in BUILTIN:
            name += _digest([test])
        settings = [*self.settings, "MODEL.WEIGHTS", str(run / "model.safetensors")]
        return self._step(run / f"on-{name}", "--eval-only", "--test", test, *settings)

    def _step(self, folder: Path, *arguments: str) -> Step:
        return Step(folder, ["train", "--output", str(folder), "--num-gpus", str(self.num_gpus), *arguments])

    def jobs(self) -> Iterator[list[Step]]:
        """Yields each model's steps that are not done, in order. Jobs do not depend on one another."""
        rows = self.rows()
        for config in dict.fromkeys(row.config for row in rows):
            own = [row for row in rows if row.config == config]
            steps = [self.training(own[0]), *map(self.evaluation, own)]
            if unfinished := [step for step in steps if not step.results.exists()]:
                yield unfinished


def short_name(dataset: str) -> str:
    """Returns a dataset's name for a table: its file's, with its folder's where that alone says little."""
    path = Path(dataset)
    if path.stem.lower() in _GENERIC_STEMS or path.name.startswith("_"):
        return f"{path.parent.name}/{path.name}".lstrip("/")
    return path.name


def _absolute(dataset: str) -> str:
    return dataset if dataset in BUILTIN else str(Path(dataset).resolve())


def _repeated(option: str, datasets: Sequence[str]) -> list[str]:
    return [part for dataset in datasets for part in (option, _absolute(dataset))]


def _digest(parts: list[str]) -> str:
    return "-" + hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:6]
