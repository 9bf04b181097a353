"""What a class is to the layout stages, under whichever name a dataset gives it."""

import functools
import re

from sparsedoc.common.class_names import class_key

# For each of the layout model's classes, the names that mean it, without separators.
_NAMES = {
    "title": "title",
    "section_header": "sectionheader sectiontitle section heading",
    "text": "text paragraph plaintext",
    "list_item": "listitem",
    "caption": "caption figurecaption tablecaption",
    "footnote": "footnote",
    "page_header": "pageheader header",
    "page_footer": "pagefooter footer",
    "table": "table",
    "figure": "figure picture image naturalimage photo chart",
    "formula": "formula equation",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}


def plain_name(label: str) -> str:
    """Returns a class's name in lower case and without separators."""
    return re.sub("[-_ ]", "", class_key(label))


@functools.lru_cache(maxsize=1024)
def role_of(label: str) -> str:
    """Returns the layout model's name for a class, such as "figure" for "Picture", or "" if it has none."""
    return _ROLES.get(plain_name(label), "")
