"""What can be wrong with a dataset, and which of those things stop a run."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from sparsedoc.common.errors import InputError, some_of

logger = logging.getLogger(__name__)


class Kind(Enum):
    """The kinds of problem. Each value is the heading that the user sees."""

    UNREADABLE_ANNOTATION = "unreadable annotation"
    MISSING_IMAGE = "missing image"
    UNUSABLE_IMAGE = "unusable image"
    WRONG_UNITS = "wrong units"
    ALL_CROWD = "only crowd boxes"
    CROWD_CLASS = "class with only crowd boxes, not learned"
    BAD_BOX = "empty or off-page box, left out"
    SWAPPED_CORNERS = "box with swapped corners, sorted"
    CLIPPED_BOX = "box partly off the page, clipped"
    REPEATED_BOX = "repeated box, kept once"
    ROTATED_BOX = "rotated box, used without its rotation"
    UNUSED_SHAPE = "shape without a box or a class, left out"
    UNNAMED_CLASSES = "classes without names"
    NO_OBJECTS = "no objects at all"
    REPEATED_PAGE = "repeated page"
    SEVERAL_ANNOTATIONS = "page annotated several times, one annotation used"
    RESCALED_IMAGE = "image at another scale than its annotation, boxes scaled to fit"
    UNANNOTATED_IMAGE = "image without an annotation, left out"
    NO_LABEL_FILE = "image without a label file, used as a page without objects"
    UNTAGGED_PDF = "PDF without tags, left out"
    POOR_TAGS = "page with missing or doubtful tags, left out"
    SHARED_PAGE = "page in more than one split"
    SHARED_DOCUMENT = "document in more than one split"

    @property
    def stops_training(self) -> bool:
        """Whether this is an error rather than a warning."""
        return self in _ERRORS


_ERRORS = (
    Kind.UNREADABLE_ANNOTATION,
    Kind.MISSING_IMAGE,
    Kind.UNUSABLE_IMAGE,
    Kind.WRONG_UNITS,
    Kind.ALL_CROWD,
)


class Problem(NamedTuple):
    """One thing that is wrong with one file."""

    kind: Kind
    message: str  # starts with the file


def by_kind(problems: Iterable[Problem]) -> dict[Kind, list[str]]:
    """Returns the messages of each kind of problem, in the order in which they were met."""
    messages = defaultdict(list)
    for kind, message in problems:
        messages[kind].append(message)
    return messages


def raise_or_warn(source: str, problems: Iterable[Problem]) -> None:
    """Raises for the first kind that stops training, or logs one line for each of the others."""
    grouped = by_kind(problems)
    for kind, (first, *others) in grouped.items():
        if kind.stops_training and others:
            raise InputError(f"{first} (and {len(others):,} more; see `sparsedoc data check`)")
        if kind.stops_training:
            raise InputError(first)
    for kind, messages in grouped.items():
        logger.warning("%s: %s × %s: %s", source, f"{len(messages):,}", kind.value, some_of(messages))
