"""Classes are identified by name, whatever the letter case, spacing or Unicode form."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# They follow DocLayNet's conventions.
LAYOUT_CLASSES = (
    "title",
    "section_header",
    "text",
    "list_item",
    "caption",
    "footnote",
    "page_header",
    "page_footer",
    "table",
    "figure",
    "formula",
)


def class_key(name: str) -> str:
    """Returns a key that is equal for all spellings of a class."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_table(name: str) -> bool:
    """Whether "table" is a word of a class's name, as in borderless_table."""
    return "table" in re.split(r"[\W_]+", class_key(name))


def distinct_classes(names: Iterable[str]) -> list[str]:
    """Returns each class once, in order, under the first spelling met."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(class_key(name), " ".join(name.split()))
    return list(spellings.values())


def class_positions(names: Iterable[str], among: Iterable[str]) -> list[int]:
    """Returns the index of each of `names` in `among`, or -1 where it is absent."""
    positions = {class_key(name): index for index, name in enumerate(among)}
    return [positions.get(class_key(name), -1) for name in names]


def classes_not_in(names: Sequence[str], among: Sequence[str]) -> list[str]:
    """Returns those of `names` that name none of the classes in `among`."""
    return [name for name, position in zip(names, class_positions(names, among), strict=True) if position < 0]
