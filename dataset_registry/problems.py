"""What can be wrong with a dataset, and which of those things stop a run."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from sparsedoc.common.errors import InputError, some_of

logger = logging.getLogger(__name__)


class Kind(Enum):
    UNREADABLE_ANNOTATION = "unreadable annotation"
    MISSING_IMAGE = "missing image"
    UNUSABLE_IMAGE = "unusable image"
    WRONG_UNITS = "wrong units"
    BAD_BOX = "empty, inverted or off-page box, left out"
    CLIPPED_BOX = "box partly off the page, clipped"
    REPEATED_BOX = "repeated box, kept once"
    ROTATED_BOX = "rotated box, used without its rotation"
    NO_OBJECTS = "no objects at all"
    REPEATED_PAGE = "repeated page"
    RESCALED_IMAGE = "image at another scale than its annotation, boxes scaled to fit"
    UNANNOTATED_IMAGE = "image without an annotation file, left out"
    SHARED_PAGE = "page in more than one split"
    SHARED_DOCUMENT = "document in more than one split"

    @property
    def stops_training(self) -> bool:
        return self in (Kind.UNREADABLE_ANNOTATION, Kind.MISSING_IMAGE, Kind.UNUSABLE_IMAGE, Kind.WRONG_UNITS)


class Problem(NamedTuple):
    kind: Kind
    message: str  # starts with the file


def by_kind(problems: Iterable[Problem]) -> dict[Kind, list[str]]:
    messages = defaultdict(list)
    for kind, message in problems:
        messages[kind].append(message)
    return messages


def raise_or_warn(source: str, problems: Iterable[Problem]) -> None:
    """Raises for the first kind that stops training, or logs one line for each of the others."""
    grouped = by_kind(problems)
    for kind, messages in grouped.items():
        if kind.stops_training:
            more = (
                f" (and {len(messages) - 1:,} more; `sparsedoc data check` lists them)"
                if messages[1:]
                else ""
            )
            raise InputError(messages[0] + more)
    for kind, messages in grouped.items():
        logger.warning("%s: %s × %s: %s", source, f"{len(messages):,}", kind.value, some_of(messages))
