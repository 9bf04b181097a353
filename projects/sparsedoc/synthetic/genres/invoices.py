"""Invoices. The totals hang under the last columns of the items, and are inside the table's box."""

from typing import NamedTuple

from sparsedoc.synthetic import page_setup
from sparsedoc.synthetic.aligned_text import address_lines
from sparsedoc.synthetic.flow import flow
from sparsedoc.synthetic.logos import logo
from sparsedoc.synthetic.markup import (
    FRAME_INSET,
    LINE_BREAK,
    content_arguments,
    labelled,
    labelled_text,
    rgb,
)
from sparsedoc.synthetic.page_setup import UPRIGHT_PAPER_SIZES, PageGeometry
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.table_cells import Cells, plain_cells
from sparsedoc.synthetic.table_styles import TableMetrics, table_code
from sparsedoc.synthetic.tables import column_widths

# The numbers are weights: they say how often each entry is chosen.
_ITEM_RULINGS = {"rows": 4, "grid": 3, "booktabs": 3, "header": 3, "columns": 2, "none": 1, "frame": 0.5}
_TOTAL_RULINGS = {"none": 4, "sums": 3, "rows": 2, "booktabs": 1}
_CLOSING_BLOCKS = {"paragraph": 4, "addresses": 0.5, "boxed": 0.5, "signature": 1.5, "blanks": 0.3}
_MONEY_FORMATS = {"{}": 5, "\\${}": 3, "€{}": 1, "{} €": 1.5, "£{}": 1, "¥{}": 0.5}


class _Column(NamedTuple):
    letters: float  # Its width.
    alignment: str
    probability: float  # That an invoice has it.


_COLUMNS = {
    "No.": _Column(3, "start", 0.4),
    "Code": _Column(8, "start", 0.3),
    "Description": _Column(18, "start", 1),
    "Qty": _Column(5, "end", 0.9),
    "Unit": _Column(5, "center", 0.2),
    "Unit price": _Column(11, "end", 1),
    "Tax": _Column(5, "end", 0.25),
    "Amount": _Column(12, "end", 1),
}


class _Wording:
    """The language and the currency of one invoice."""

    def __init__(self, style: Style) -> None:
        self._words = style.words
        self._is_english = style.words.script == "latin" and style.chance.happens(0.6)
        self._money_format = style.chance.pick(_MONEY_FORMATS)
        self._has_decimal_comma = style.chance.happens(0.25)

    def term(self, english: str) -> str:
        """Returns the English term, or nonsense that is about as long."""
        return english if self._is_english else self._words.phrase_within(len(english))

    def money(self, amount: float) -> str:
        digits = f"{amount:,.2f}"
        if self._has_decimal_comma:
            digits = digits.translate(str.maketrans(",.", ".,"))
        return self._money_format.format(digits)


def invoice(style: Style) -> str:
    """Returns a page with a letterhead, the parties, the items with their totals, and closing notes."""
    chance = style.chance
    page = PageGeometry.choose(chance, chance.pick(UPRIGHT_PAPER_SIZES), max_margin_share=0.11)
    body = page.body
    wording = _Wording(style)
    parts = [
        page_setup.page_size(page),
        _small_print(style) if page.margin_y > 40 and chance.happens(0.6) else "",
        _letterhead(style, wording),
        f"#v({chance.log_uniform(0.2, 5):.1f}em)",
        _parties(style, wording, body.width),
        f"#v({chance.uniform(0, 5):.1f}em)",
        _items_and_totals(style, wording, body.width, 0.55 * body.height),
        f"#v({chance.log_uniform(0.2, 4):.1f}em)",
    ]
    if chance.happens(0.8):
        parts.append(flow(style, body, _CLOSING_BLOCKS, chance.uniform(1, 40)))
    return "\n\n".join(parts)


def _small_print(style: Style) -> str:
    """Returns the markup that sets a footer with the issuer's address and bank details."""
    chance = style.chance
    count = chance.randint(1, 3)
    cells = content_arguments(labelled_text("page_footer", address_lines(style, 2, 28)) for _ in range(count))
    rule = chance.choice(["none", f"0.5pt + {rgb(style.accent())}"])
    layout = f"columns: (1fr,) * {count}, align: center, inset: (top: 5pt), stroke: (top: {rule})"
    return f"#set page(footer: text(size: 0.75em, grid({layout}, {cells})))"


def _letterhead(style: Style, wording: _Wording) -> str:
    chance = style.chance
    if chance.happens(0.6):
        issuer = logo(style, chance.uniform(20, 42)).markup
    else:
        company = labelled_text("section_header", style.words.phrase_within(20).title())
        issuer = f"#text(size: 1.4em, weight: 700)[{company}]"
    name = wording.term(chance.choice(["Invoice", "INVOICE", "Tax invoice", "Quotation", "Credit note"]))
    name = labelled_text("title", name)
    colour = rgb(chance.choice([style.ink, style.accent()]))
    title = f"#text(size: {chance.uniform(1.5, 3):.1f}em, weight: 700, fill: {colour})[{name}]"
    first, second = chance.sample([issuer, title], 2)
    return f"#grid(columns: (1fr, auto), align: horizon, inset: (bottom: 1em), [{first}], [{second}])"


def _parties(style: Style, wording: _Wording, width: float) -> str:
    """Returns one or two addresses beside the invoice's number and dates. They are text, not a table."""
    chance = style.chance
    letters = 0.5 * width / style.font_size
    cells = []
    for role in chance.sample(["Bill to", "Ship to", "From"], chance.randint(1, 2)):
        address = address_lines(style, chance.randint(3, 5), letters)
        role_heading = labelled_text("section_header", f"#strong[{wording.term(role)}]")
        cells.append(f"[{role_heading}{LINE_BREAK}{labelled_text('text', address)}]")
    details = [f"{wording.term('Number')}: {chance.randint(100, 999999)}"]
    year = chance.randint(1995, 2030)
    for name in ["Date", "Due date", "Delivered"][: chance.randint(1, 3)]:
        details.append(f"{wording.term(name)}: {year}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}")
    lines = LINE_BREAK.join(labelled_text("text", detail) for detail in details)
    cells.append(f"align({chance.choice(['start', 'end'])})[{lines}]")
    columns = "1fr, " * (len(cells) - 1) + "auto"
    return f"#[#set par(justify: false)\n#grid(columns: ({columns}), gutter: 1em, {', '.join(cells)})]"


def _items_and_totals(style: Style, wording: _Wording, width: float, max_height: float) -> str:
    """Returns one object that is made of two Typst tables, so that each can have rules of its own."""
    chance = style.chance
    metrics = TableMetrics.choose(style, least_font_share=0.9)._replace(padding=chance.uniform(0.35, 1.1))
    room = width - 2 * FRAME_INSET
    max_items = max(2, max_height / metrics.row_height / 1.2 - 5)
    count = int(chance.log_uniform(min(2.5, max_items), max_items))
    items, subtotal = _items(style, wording, room / metrics.letter_width, count)
    ruling = chance.pick(_ITEM_RULINGS)
    if ruling in ("grid", "columns") and chance.happens(0.4):  # A printed form has rows to spare.
        items.rows += [plain_cells(["~"] * len(items.widths))] * chance.randint(1, 10)
    widths = column_widths(items, room)

    # The totals' values stand under the last column, and their labels under the one to three before it.
    first_label_column = max(len(widths) - chance.randint(2, 4), items.alignments.index("end"))
    label_width = max(sum(widths[first_label_column:-1]), 12 * metrics.letter_width)
    total_widths = [label_width, widths[-1]]
    is_boxed = ruling in ("grid", "columns") and chance.happens(0.7)
    total_ruling = "grid" if is_boxed else chance.pick(_TOTAL_RULINGS)
    gap = chance.choice([0, 0, 0, 0.8]) if is_boxed else chance.uniform(0, 1.3)

    items_code = table_code(style, items, metrics, widths, ruling, style.font)
    totals_code = table_code(
        style, _totals(style, wording, subtotal), metrics, total_widths, total_ruling, style.font
    )
    both = f"stack(spacing: {gap:.1f}em, {items_code}, align(end, {totals_code}))"
    return labelled("table", f"fit({both}, {room:.0f}pt, height: {max_height:.0f}pt)")


def _items(style: Style, wording: _Wording, letters: float, count: int) -> tuple[Cells, float]:
    """Returns a header and `count` items for a table that is `letters` wide, and the items' sum."""
    chance = style.chance
    words = style.words
    columns = {name: column for name, column in _COLUMNS.items() if chance.happens(column.probability)}
    spare_letters = letters - sum(column.letters + 2.5 for column in columns.values())
    description_letters = columns["Description"].letters + max(0, spare_letters) * chance.uniform(0.5, 1)
    columns["Description"] = columns["Description"]._replace(letters=description_letters)
    detail_probability = chance.choice([0, 0, 0.6])
    highest_price = chance.log_uniform(20, 2000)
    tax_rate = chance.choice([5, 10, 19, 20])

    rows = [plain_cells([wording.term(name) for name in columns])]
    subtotal = 0.0
    for number in range(1, count + 1):
        quantity = int(chance.log_uniform(1, 20)) if "Qty" in columns else 1
        price = round(chance.log_uniform(2, highest_price), 2)
        subtotal += quantity * price
        description = words.phrase_within(chance.uniform(0.3, 0.9) * description_letters)
        if chance.happens(detail_probability):
            detail = words.phrase_within(chance.uniform(0.4, 1.1) * description_letters)
            description += f"{LINE_BREAK}#text(size: 0.85em)[{detail}]"
        texts = {
            "No.": str(number),
            "Code": f"{chance.choice('ABKMPX')}-{chance.randint(100, 99999)}",
            "Description": description,
            "Qty": str(quantity),
            "Unit": wording.term(chance.choice(["pcs", "h", "kg"])),
            "Unit price": wording.money(price),
            "Tax": f"{tax_rate}%",
            "Amount": wording.money(quantity * price),
        }
        rows.append(plain_cells([texts[name] for name in columns]))
    widths = [column.letters for column in columns.values()]
    return Cells(rows, widths, [column.alignment for column in columns.values()]), subtotal


def _totals(style: Style, wording: _Wording, subtotal: float) -> Cells:
    """Returns one to five rows of a label and an amount. The last is the total."""
    chance = style.chance
    amounts = {}
    if chance.happens(0.85):
        amounts["Subtotal"] = subtotal
        if chance.happens(0.25):
            amounts["Discount"] = -0.1 * subtotal
        if chance.happens(0.3):
            amounts["Shipping"] = chance.randint(3, 40)
        amounts[chance.choice(["VAT", "Sales tax"])] = chance.choice([0.05, 0.1, 0.2]) * subtotal
    total = sum(amounts.values()) if amounts else subtotal
    colon = chance.choice(["", "", ":"])
    rows = [
        plain_cells([wording.term(name) + colon, wording.money(amount)]) for name, amount in amounts.items()
    ]
    rows.append(plain_cells([f"#strong[{wording.term('Total')}{colon}]", f"#strong[{wording.money(total)}]"]))
    alignments = [chance.choice(["start", "end"]), "end"]
    return Cells(rows, [10, 12], alignments, header_rows=0, total_rows=[len(rows) - 1])
