"""Questions about a page's part of the structure tree."""

import re
from collections.abc import Collection

from sparsedoc.documents.tagged_page import UNTAGGED, Element

HEADING_ROLES = frozenset({"H", "H1", "H2", "H3", "H4", "H5", "H6", "Title"})
_INLINE_ROLES = frozenset(
    {
        "Span",
        "Link",
        "Reference",
        "Quote",
        "Annot",
        "Em",
        "Strong",
        "Sub",
        "NonStruct",
        "Lbl",
        "LBody",
        "Code",
    }
)
_FLOW_ROLES = HEADING_ROLES | {"P", "LI", "Caption", "Note", "FENote", "TD", "TH"}
_STYLE_NAMES = {
    "caption": re.compile(r"caption", re.IGNORECASE),
    "footnote": re.compile(r"foot_?note", re.IGNORECASE),
    "heading": re.compile(r"heading|subhead", re.IGNORECASE),
}


class Tree:
    """A page's elements. Every method takes an element's index, or UNTAGGED."""

    def __init__(self, elements: list[Element]) -> None:
        self.elements = elements
        self._paths: dict[int, tuple[int, ...]] = {UNTAGGED: ()}
        for index, element in enumerate(elements):
            self._paths[index] = (index, *self._paths[element.parent])

    def within(self, element: int, roles: Collection[str]) -> list[int]:
        """Returns those of an element and its ancestors that have one of these roles, the nearest first."""
        return [index for index in self._paths[element] if self.elements[index].role in roles]

    def outermost(self, element: int, *roles: str) -> int:
        """Returns the highest of an element and its ancestors with one of these roles, or UNTAGGED."""
        found = self.within(element, roles)
        return found[-1] if found else UNTAGGED

    def paragraph(self, element: int) -> int:
        """Returns the element that is the whole paragraph, of which this one may be a span or a link."""
        for index in self._paths[element]:
            role = self.elements[index].role
            if role == "Artifact":
                return UNTAGGED
            if role in _INLINE_ROLES or (role == "Formula" and self.within(index, _FLOW_ROLES)):
                continue
            return index
        return element

    def kind(self, paragraph: int) -> str:
        """Returns what the tags call a paragraph: heading, caption, footnote, formula, item or text."""
        if paragraph == UNTAGGED:
            return "text"
        role, name, _ = self.elements[paragraph]
        if self.within(paragraph, ("Note", "FENote")):
            return "footnote"
        if self.within(paragraph, ("Caption",)):
            return "caption"
        if role == "Formula":
            return "formula"
        if self.within(paragraph, HEADING_ROLES):
            return "heading"
        for kind, pattern in _STYLE_NAMES.items():
            if pattern.search(name):
                return kind
        return "item" if self.within(paragraph, ("LI",)) else "text"
