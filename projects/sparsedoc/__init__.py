"""Finds tables, figures and other page objects in documents."""

from importlib import import_module
from typing import TYPE_CHECKING

from sparsedoc.common.errors import InputError

if TYPE_CHECKING:
    from sparsedoc.pipeline.detector import Detector
    from sparsedoc.pipeline.page import Page
    from sparsedoc.schema.result import PageObject

__all__ = ["Detector", "InputError", "Page", "PageObject"]
_MODULES = {
    "Detector": "sparsedoc.pipeline.detector",
    "Page": "sparsedoc.pipeline.page",
    "PageObject": "sparsedoc.schema.result",
}


def __getattr__(name: str) -> type:
    """Imports on first use, so that the command starts quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
