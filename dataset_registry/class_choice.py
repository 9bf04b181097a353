"""Selecting, renaming and merging classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dataset_registry.dataset import Dataset
from sparsedoc.common.class_names import class_key, class_positions, distinct_classes
from sparsedoc.common.errors import InputError, some_of


@dataclass(frozen=True)
class ClassChoice:
    """The classes that the user keeps, and their new names."""

    keep: Sequence[str] = ()  # by their new names; none means all
    renames: Sequence[tuple[str, str]] = ()  # classes that get one name are merged

    @classmethod
    def parse(cls, keep: Iterable[str] = (), renames: Iterable[str] = ()) -> "ClassChoice":
        """Builds a choice from texts such as "table,figure" and "Picture=figure"."""
        return cls(_items(keep), name_pairs(renames))

    def apply(self, datasets: Sequence[Dataset]) -> list[Dataset]:
        """Returns the datasets with the chosen classes.

        A dataset gains no class that it does not label. Each name must be in at least one of them.
        """
        if not (self.keep or self.renames):
            return list(datasets)
        new_names = {class_key(old): new for old, new in self.renames}
        renamed = [[new_names.get(class_key(name), name) for name in dataset.classes] for dataset in datasets]
        old_names = [name for dataset in datasets for name in dataset.classes]
        _require([old for old, _ in self.renames], old_names, datasets)
        _require(self.keep, [name for names in renamed for name in names], datasets)
        chosen = []
        for dataset, names in zip(datasets, renamed, strict=True):
            wanted = distinct_classes(self.keep or names)
            present = set(map(class_key, names))
            classes = [name for name in wanted if class_key(name) in present]
            if not classes:
                raise InputError(
                    f"{dataset.source}: has none of the chosen classes, only {some_of(names, 20)}"
                )
            chosen.append(dataset.with_classes(classes, names))
        return chosen


def name_pairs(texts: Iterable[str]) -> list[tuple[str, str]]:
    """Returns the old and the new name from each text such as "Picture=figure"."""
    pairs = []
    for text in _items(texts):
        old, _, new = (part.strip() for part in text.partition("="))
        if not (old and new):
            raise InputError(f"classes are paired as OLD=NEW, not {text!r}")
        pairs.append((old, new))
    return pairs


def _items(texts: Iterable[str]) -> list[str]:
    return [item.strip() for text in texts for item in str(text).split(",") if item.strip()]


def _require(wanted: Sequence[str], present: Sequence[str], datasets: Sequence[Dataset]) -> None:
    for name, position in zip(wanted, class_positions(wanted, present), strict=True):
        if position < 0:
            sources = some_of([dataset.source for dataset in datasets])
            raise InputError(
                f"{sources}: no class is named {name!r}; there are {some_of(distinct_classes(present), 20)}"
            )
