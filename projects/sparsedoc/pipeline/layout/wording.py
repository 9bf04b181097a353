"""What the first characters of a text say of it."""

import re

_BULLET = r"[•◦‣∙·▪▫■□●○◆◇►▶▸➢➤→✓✔❖*–—\-\ue000-\uf8ff]"
_NUMBER = r"(\d{1,3}|[a-zA-Z]{1,2}|[ivxIVX]{1,5})"
_MARKER = re.compile(rf"{_BULLET}|\({_NUMBER}\)|{_NUMBER}[.)]|\[\d{{1,3}}\]|\d{{1,2}}(\.\d{{1,2}})+\.?|[a-z]")
_CAPTION = re.compile(
    r"((?P<table>tab(le|leau|elle|el|ela|ella|la)?|cuadro|таблица|表|표)"
    r"|(?P<figure>fig(ure|ura|uur)?|abb(ildung)?|chart|graph|рис(унок)?|图|圖|図|그림))"
    r"\.?\s*([A-Z]?[-.]?\d|(?-i:[IVX]+))",
    re.IGNORECASE,
)


def is_marker(text: str) -> bool:
    """Whether a text is nothing but a bullet, or the number of an item or a section."""
    return _MARKER.fullmatch(text) is not None


def caption_subject(text: str) -> str:
    """Returns "table" or "figure" for a text that starts as such a caption does, and otherwise ""."""
    found = _CAPTION.match(text)
    if found is None:
        return ""
    return "table" if found["table"] else "figure"
