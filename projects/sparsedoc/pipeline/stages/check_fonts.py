"""Saying so where a page's text could not be drawn."""

from dataclasses import replace

from sparsedoc.common.errors import some_of
from sparsedoc.pipeline.state import PageState


def check_fonts(page: PageState) -> PageState:
    """Warns of text that is blank, because its font is neither in the file nor on this machine."""
    if page.text is None or not page.text.missing_fonts:
        return page
    warning = (
        f"text in {some_of(page.text.missing_fonts)} is left blank, as the file does not embed that font. "
        "Install it or one for the same script, such as Noto (fonts-noto-cjk or fonts-noto-core on Debian)"
    )
    return replace(page, warnings=(*page.warnings, warning))
