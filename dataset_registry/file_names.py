"""Matching the names in annotations to the names of files, across the ways that tools respell them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from urllib.parse import unquote

from sparsedoc.documents.images import IMAGE_SUFFIXES

_URL = re.compile(r"[a-z][a-z0-9+.-]+://[^?#]*", re.IGNORECASE)
_LOCAL_FILES_URL = re.compile(r"/data/local-files/?\?d=(.*)")
# Label Studio puts "8hex-" before an uploaded file's name, and "8hex__" before one that it exports.
_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
_UPLOAD_PREFIX = re.compile(rf"^(?!{_DATE})[0-9a-f]{{8}}-")
_EXPORT_PREFIX = re.compile(rf"^(?!{_DATE})[0-9a-f]{{8}}__")


def decoded_path(written: str) -> str:
    """Returns the path that a URL or a percent-encoded name stands for, with forward slashes."""
    if found := _LOCAL_FILES_URL.search(written):
        written = found[1]
    elif found := _URL.match(written):
        written = "/" + found[0].partition("://")[2]
    return unquote(written).replace("\\", "/")


def name_key(name: str) -> str:
    """Returns a name without regard to its letter case, Unicode form and percent-encoding."""
    return unicodedata.normalize("NFC", unquote(name)).casefold()


def is_image_name(name: str) -> bool:
    """Tells whether a name ends with the extension of an image."""
    return name.lower().endswith(IMAGE_SUFFIXES)


def image_stem(name: str) -> str:
    """Returns a name without its extension, if that is an image's. Stems may hold dots of their own."""
    return name.rpartition(".")[0] if is_image_name(name) else name


def _stem_key(name: str) -> str:
    return image_stem(name_key(name))


def _uploaded_key(name: str) -> str:
    """Returns the stem as an upload leaves it: spaces become underscores, and punctuation goes."""
    return re.sub(r"[^-\w.]", "", _stem_key(name).strip().replace(" ", "_"))


class NameIndex:
    """Finds, among the images and PDFs of one folder, the one that a respelled name means."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(names)

    def match(self, name: str) -> tuple[str, int] | None:
        """Returns the file's name and how far it is from `name`, from 1 upwards. None if no file fits."""
        stem = _stem_key(name)
        if candidates := self._by_stem.get(stem):
            for candidate in candidates:
                if name_key(candidate) == name_key(name):
                    return candidate, 1
            same_case = [candidate for candidate in candidates if image_stem(candidate) == image_stem(name)]
            return (same_case[0], 2) if same_case else (candidates[0], 3)
        # A prefix is taken from one side only, because two different prefixes mean two different files.
        not_exported = _EXPORT_PREFIX.sub("", stem)
        not_uploaded = _UPLOAD_PREFIX.sub("", not_exported)
        candidates = (
            self._by_stem.get(not_exported)
            or self._by_stem.get(not_uploaded)
            or self._by_exported_stem.get(stem)
        )
        if not candidates and not_uploaded != not_exported:
            candidates = self._by_uploaded_stem.get(not_uploaded)
        if candidates and len(candidates) == 1:
            return candidates[0], 4
        return None

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return self._grouped(_stem_key)

    @cached_property
    def _by_exported_stem(self) -> dict[str, list[str]]:
        return self._grouped(lambda name: _EXPORT_PREFIX.sub("", _stem_key(name)))

    @cached_property
    def _by_uploaded_stem(self) -> dict[str, list[str]]:
        return self._grouped(_uploaded_key)

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in self._names:
            groups[key(name)].append(name)
        return groups
