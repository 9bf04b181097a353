"""The genres of document, and the function that invents a document of one of them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.genres import (
    annual_reports,
    articles,
    banners,
    everyday,
    filings,
    gazettes,
    invoices,
    large_tables,
    laws,
    manuals,
    patents,
    tenders,
    vertical_text,
)
from sparsedoc.synthetic.page_setup import preamble
from sparsedoc.synthetic.style import DEFAULT_OPTIONS, Options, Style


class _Genre(NamedTuple):
    weight: float  # How often the genre is chosen by default.
    layout_weight: float  # The same for pages with the layout classes.
    write: Callable[[Style], str]  # Returns the markup that follows the preamble.


_GENRES = {
    "paper": _Genre(30, 14, partial(everyday.flowing_document, genre="paper")),
    "report": _Genre(28, 18, partial(everyday.flowing_document, genre="report")),
    "book": _Genre(7, 4, partial(everyday.flowing_document, genre="book")),
    "form": _Genre(7, 2, partial(everyday.flowing_document, genre="form")),
    "letter": _Genre(5, 2, partial(everyday.flowing_document, genre="letter")),
    "slide": _Genre(8, 2, everyday.slide),
    "lists": _Genre(8, 3, partial(everyday.flowing_document, genre="lists")),
    "cutting": _Genre(5, 1.5, everyday.cutting),
    "blank": _Genre(0.7, 0.7, everyday.blank_page),
    "invoice": _Genre(5, 2, invoices.invoice),
    "gazette": _Genre(2, 1, gazettes.gazette),
    "vertical_text": _Genre(1.5, 0.5, vertical_text.vertical_page),
    "margin_text": _Genre(1.5, 1, vertical_text.document_with_margin_text),
    "banner": _Genre(3, 2, banners.brochure),
    "sideways_table": _Genre(2, 0.7, large_tables.sideways_table),
    "full_page_table": _Genre(1.5, 1.2, large_tables.full_page_table),
    "edge_table": _Genre(1.5, 0.6, large_tables.edge_table),
    "wide_table": _Genre(1.5, 1, large_tables.wide_table),
    "table_image": _Genre(2.5, 1, large_tables.table_image),
    "annual_report": _Genre(0, 13, annual_reports.annual_report),
    "filing": _Genre(0, 6.5, filings.filing),
    "manual": _Genre(0, 9.5, manuals.manual),
    "article": _Genre(0, 8, articles.article),
    "law": _Genre(0, 5.5, laws.law),
    "tender": _Genre(0, 5.5, tenders.tender),
    "patent": _Genre(0, 3.5, patents.patent),
}
GENRES = {name: genre.weight for name, genre in _GENRES.items() if genre.weight}
LAYOUT_GENRES = {name: genre.layout_weight for name, genre in _GENRES.items()}


def document(chance: Chance, genre: str, options: Options = DEFAULT_OPTIONS, is_old: bool = False) -> str:
    """Returns the Typst source of a document of a page or two. `genre` is a key of `LAYOUT_GENRES`."""
    style = Style.choose(chance, genre, options, is_old)
    return preamble(style) + _GENRES[genre].write(style)
