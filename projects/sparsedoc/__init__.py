"""Finds tables, figures and other page objects in documents."""

from importlib import import_module
from typing import TYPE_CHECKING

from sparsedoc.common.errors import InputError

if TYPE_CHECKING:
    from sparsedoc.inference.detector import Detector
    from sparsedoc.inference.page import Page, PageObject

__all__ = ["Detector", "InputError", "Page", "PageObject"]


def __getattr__(name: str) -> type:
    """Imports on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"sparsedoc.inference.{'detector' if name == 'Detector' else 'page'}"), name)
