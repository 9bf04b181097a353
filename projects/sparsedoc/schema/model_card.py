"""What it takes to use a model, besides its weights.

A field that is added here needs a default, which is what the files that were written before it get.
"""

import json
from dataclasses import asdict, dataclass

import msgspec

from sparsedoc.common.errors import check_format_version

FORMAT_VERSION = 1
DEFAULT_THRESHOLD = 0.5
DEFAULT_SNAP = ("table", "figure", "formula")


@dataclass(frozen=True)
class SelectionRules:
    """When a box gives way to one with a better score."""

    same_class_iou: float = 0.5
    same_class_cover: float = 0.8  # The share of the smaller box that lies inside the larger.
    any_class_iou: float = 0.85  # Two labels on one object. With 1, classes may overlap freely.


@dataclass(frozen=True)
class ModelCard:
    """A model's classes, the size at which it sees a page, and the rules for its detections."""

    classes: list[str]
    thresholds: list[float]
    short_side: int
    long_limit: int
    selection: SelectionRules = SelectionRules()
    # The classes whose boxes are moved to the edges of what they hold. Others stay as the model gives them.
    snap: tuple[str, ...] = DEFAULT_SNAP
    # The classes among which the page's lines of text are shared out. See docs/layout.md.
    text_classes: tuple[str, ...] = ()
    reading_order: bool = False  # Whether objects are put in reading order, with ids and links.

    def __post_init__(self) -> None:
        if len(self.classes) != len(self.thresholds):
            raise ValueError("there must be a threshold for each class")

    def to_json(self) -> str:
        """Returns the card as an exported model stores it."""
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str, source: object) -> "ModelCard":
        """Reads a stored card, passing over fields that a later release has added.

        Raises `InputError` for a later format, and `ValueError` if the text is no card.
        """
        stored = msgspec.json.decode(text, type=dict)
        check_format_version(source, msgspec.convert(stored.get("format_version"), int), FORMAT_VERSION)
        return msgspec.convert(stored, cls)
