"""What the first characters of a text say of it."""

import re

_BULLET = r"[•◦‣∙·▪▫■●○◆◇►▶▸➢➤✓✔❖\ue000-\uf8e4]"  # Symbol fonts have theirs in the private range.
_NUMBER = r"(\d{1,3}|[a-zA-Z]|[ivxIVX]{2,5})"
_ITEM_NUMBER = rf"\({_NUMBER}\)|{_NUMBER}[.)]|\[\d{{1,3}}\]|[-–—]"
_MARKER = re.compile(rf"{_BULLET}|{_ITEM_NUMBER}|\d{{1,2}}(\.\d{{1,2}})+\.?|[a-z*]")
_CAPTION = re.compile(
    r"((?P<table>tab(le|leau|elle|el|ela|ella|la)?|cuadro|таблица|表|표)"
    r"|fig(ure|ura|uur)?|abb(ildung)?|chart|graph|рис(унок)?|图|圖|図|그림)"
    r"\.?\s*([A-Z]?[-.]?\d+([-.]\d+)*|(?-i:[IVX]+))",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(
    r"(page )?[-–— ]*(\d{1,4}|[ivx]{1,6}|[A-Z]-\d{1,3})[-–— ]*((of|/) ?\d+)?", re.IGNORECASE
)


def is_marker(text: str) -> bool:
    """Whether a text is nothing but a bullet, or the number of an item or a section."""
    return _MARKER.fullmatch(text) is not None


def starts_with_bullet(text: str) -> bool:
    """Whether a text starts with a sign that is used only as a bullet."""
    return re.match(_BULLET, text) is not None


def starts_with_item_number(text: str) -> bool:
    """Whether a text starts with a dash or the like of "(a)", "2." or "[3]", and goes on."""
    return re.match(rf"({_ITEM_NUMBER}) ", text) is not None


def starts_as_note(text: str) -> bool:
    """Whether a text starts with a footnote's number or sign."""
    return re.match(r"\d{1,3}(?![\d.,])|[*\u2217†‡]", text) is not None


def starts_as_caption(text: str) -> bool:
    """Whether a text starts with the like of "Table 3", and not as the sentence "Table 3 shows" does."""
    found = _CAPTION.match(text)
    return found is not None and re.match(r"\.?$|\s*[.:|–—-]\s|\s[A-Z]", text[found.end() :]) is not None


def caption_subject(text: str) -> str:
    """Returns "table" or "figure" for a text that starts with the number of one, and otherwise ""."""
    found = _CAPTION.match(text)
    if found is None:
        return ""
    return "table" if found["table"] else "figure"


def is_page_number(text: str) -> bool:
    """Whether a text is nothing but a page's number."""
    return _PAGE_NUMBER.fullmatch(text) is not None
