"""Financial statements: labels down the side, amounts under years, and rules above the sums."""

from dataclasses import dataclass

from sparsedoc.synthetic.house_style.house import House
from sparsedoc.synthetic.house_style.text_tables import fitted_table
from sparsedoc.synthetic.markup import Block, rgb

_LEADER = " #box(width: 1fr, repeat(gap: 0.15em)[.])"
_UNITS = ("(In millions)", "(in thousands)", "Millions of yen", "\\$'000", "€ million", "Year ended 31 March")


@dataclass(frozen=True)
class _Look:
    """What all the statements of one document share."""

    size: float  # Of the text, in points.
    padding: float  # Above and below a cell's text, in ems.
    gap: float  # Between the columns of amounts, in ems.
    rule: str
    rules: str  # `amounts` rules the sums' amounts, `sums` their whole rows, `rows` every row.
    fill: str  # One of `none`, `stripes`, `column`, `sums` and `all`.
    tint: str
    band: str | None  # The colour behind the header.
    currency: str
    leader: str
    is_framed: bool
    has_bold_sums: bool
    has_bold_column: bool

    @classmethod
    def of(cls, house: House) -> "_Look":
        """Returns the look of the publication's statements."""
        style = house.style
        chance = style.habit("statements")
        strong = chance.colour((0.6, 0.8) if style.is_dark else (0.2, 0.45), style.hue, style.is_grey)
        tint = chance.colour((0.25, 0.3) if style.is_dark else (0.85, 0.94), style.hue, style.is_grey)
        colour = chance.pick({style.ink: 5, strong: 2, "#999999": 1})
        return cls(
            size=min(10, style.font_size * chance.uniform(0.8, 1)),
            padding=chance.log_uniform(0.24, 0.55) if chance.happens(0.9) else chance.uniform(0.55, 1.1),
            gap=chance.choice([0, 0.6, 1.2]),
            rule=f"{chance.log_uniform(0.3, 0.9):.2f}pt + {rgb(colour)}",
            rules=chance.pick({"amounts": 5, "sums": 4, "rows": 2, "none": 0.6}),
            fill=chance.pick({"none": 6, "stripes": 3, "column": 1.5, "sums": 0.7, "all": 0.5}),
            tint=tint if style.is_dark else chance.choice([tint, tint, "#cceeff"]),
            band=strong if chance.happens(0.15) else None,
            currency=chance.pick({"\\$": 5, "": 4, "¥": 0.7, "€": 0.4, "£": 0.3}),
            leader=_LEADER if chance.happens(0.2) else "",
            is_framed=chance.happens(0.07),
            has_bold_sums=chance.happens(0.55),
            has_bold_column=chance.happens(0.3),
        )


def statement(house: House, rows: int | None = None) -> Block:
    """Returns a statement of about this many rows, or of as many as fit. Most are short."""
    chance = house.chance
    look = _Look.of(house)
    row_height = look.size * (0.7 + 2 * look.padding)
    most_rows = max(3, int(0.8 * house.column.height / row_height) - 5)
    rows = min(most_rows, rows or round(chance.log_uniform(2, 20)))
    width = house.column.width * chance.pick({1: 8, chance.uniform(0.65, 0.95): 2 * (house.letters > 90)})
    ems = width / look.size
    amount_width = chance.uniform(5, 7.5)
    most_columns = max(1, int(0.72 * ems / (amount_width + look.gap)))
    count = min(most_columns, chance.pick({1: 0.7, 2: 5, 3: 4, 4: 3, 5: 1.5, 6: 1.5, 8: 0.8}))
    label_letters = min(62, 1.75 * (ems - count * (amount_width + look.gap)) - 4)

    header = _header(house, look, count)
    body = _body(house, look, count, rows, label_letters)
    # A narrow empty column before each amount breaks the rules between them.
    columns = "1fr, " + f"{look.gap}em, {amount_width:.1f}em, " * count
    ink = house.style.ink_on_accent if look.band else house.style.ink
    code = (
        f"{{ set text(size: {look.size:.1f}pt, dir: ltr); set par(leading: 0.42em); "
        f"show table.cell: it => if it.y < {len(header)} {{ text(fill: {rgb(ink)}, it) }} else {{ it }}; "
        f"table(columns: ({columns}), stroke: none, inset: (x: 0.2em, y: {look.padding:.2f}em), "
        f"align: (x, y) => bottom + if x == 0 {{ left }} else {{ right }}, "
        f"fill: {_fill(look, len(header))},\n{''.join(header)}{''.join(body)}) }}"
    )
    if look.is_framed:
        code = f"block(stroke: {look.rule}, {code})"
    alignment = chance.choice(["start", "center"])
    return fitted_table(house, code, width, (rows + len(header) + 1) * row_height, alignment)


def _fill(look: _Look, header_rows: int) -> str:
    conditions = {"stripes": f"calc.even(y - {header_rows})", "column": "x == 2", "all": "true"}
    body = f"if {conditions.get(look.fill, 'false')} {{ {rgb(look.tint)} }}"
    header = "none" if look.fill == "stripes" else body
    if look.band:
        header = rgb(look.band)
    return f"(x, y) => if y < {header_rows} {{ {header} }} else {{ {body} }}"


def _header(house: House, look: _Look, count: int) -> list[str]:
    """Returns the code of each row of the header: titles of groups, of columns, and units."""
    chance = house.chance
    words = house.style.words
    weight = "strong" if house.always("bold headers", 0.75) else "text"
    underline = "none" if look.rules == "none" or look.band else look.rule
    has_top_rule = house.always("top rule", 0.65)
    top = f"table.hline(stroke: {look.rule}), " if look.rules != "amounts" and has_top_rule else ""
    span = chance.choice([size for size in range(1, count + 1) if count % size == 0 and size > 1] or [1])
    year = chance.randint(1998, 2026)

    def cell(text: str, columns: int, stroke: str) -> str:
        alignment = "center" if columns > 1 or house.always("centred headers", 0.4) else "right"
        options = f"colspan: {2 * columns - 1}, align: bottom + {alignment}, stroke: (bottom: {stroke})"
        return f"[], table.cell({options}, {weight}[{text}]), "

    rows = []
    if chance.happens(0.55):
        titles = [words.phrase_within(min(26, 9 * span)) for _ in range(count // span)]
        rows.append("[], " + "".join(cell(title, span, underline) for title in titles))
    if chance.happens(0.65):
        titles = [str(year - index % span) for index in range(count)]
    else:
        lines = [chance.randint(1, 3) for _ in range(count)]
        titles = [" \\ ".join(words.phrase_within(8) for _ in range(number)) for number in lines]
    corner = chance.choice(["", "", f"#emph[{chance.choice(_UNITS)}]", words.phrase_within(14)])
    rows.append(f"[{corner}], " + "".join(cell(title, 1, underline) for title in titles))
    if chance.happens(0.2):
        rows.append("[], " + cell(chance.choice(_UNITS if count > 1 else _UNITS[3:4]), count, "none"))
    rows[0] = top + rows[0]
    if look.rules in ("sums", "rows"):
        rows[-1] += f"table.hline(stroke: {look.rule}), "
    return rows


def _body(house: House, look: _Look, count: int, rows: int, label_letters: float) -> list[str]:
    """Returns the code of the rows: groups of items, each under a title and above its sum."""
    chance = house.chance
    words = house.style.words
    largest = 10 ** chance.randint(3, 6)
    has_groups = rows > 6 and chance.happens(0.75)
    group_gap = chance.choice([0, 0, 0.7])
    longest = min(label_letters, chance.uniform(20, 62))

    sign = look.currency + house.usual("gap after currency", ["#h(1fr);", "#h(1fr);", ""])

    def amount() -> str:
        value = int(chance.log_uniform(1, largest))
        return chance.pick({f"{value:,}": 12, f"({value:,})": 3, "—": 1.3, f"{value % 1000 / 10}": 1})

    lines: list[str] = []
    while len(lines) < rows:
        size = min(rows - len(lines), chance.randint(2, 9)) if has_groups else rows
        if has_groups and size > 2:
            title = (
                f"#v({group_gap}em)#{chance.choice(['strong', 'strong', 'text'])}[{words.phrase_within(24)}]"
            )
            lines.append(f"table.cell(colspan: {1 + 2 * count})[{title}], ")
        has_sum = size > 2 and chance.happens(0.8)
        for index in range(size):
            is_sum = has_sum and index == size - 1
            wraps = chance.happens(0.04)
            label = words.phrase_within(1.5 * label_letters if wraps else longest * chance.uniform(0.35, 1))
            indent = has_groups * (1 + is_sum * house.usual("indent of sums", [-1, 0, 1]))
            amounts = [(sign if is_sum or not index else "") + amount() for _ in range(count)]
            is_last = len(lines) + 1 >= rows and index == size - 1
            lines.append(_row(look, f"#h({indent}em);{label}{look.leader}", amounts, is_sum, is_last))
    return lines


def _row(look: _Look, label: str, amounts: list[str], is_sum: bool, is_last: bool) -> str:
    is_ruled = look.rules == "rows" or (look.rules != "none" and is_sum)
    top = look.rule if is_ruled else "none"
    bottom = look.rule if is_ruled else "none"
    if is_last and look.rules != "none" and (is_sum or look.rules != "amounts"):
        bottom = f"1.3pt + {look.rule.partition('+ ')[2]}"
    options = f"stroke: (top: {top}, bottom: {bottom}), " if is_ruled or bottom != "none" else ""
    if is_sum and look.fill == "sums":
        options += f"fill: {rgb(look.tint)}, "
    label_options = "" if look.rules == "amounts" and look.fill != "sums" else options

    def cell(text: str, cell_options: str, is_bold: bool) -> str:
        content = f"strong[{text}]" if is_bold else f"[{text}]"
        return f"table.cell({cell_options}{content}), " if cell_options else f"{content}, "

    is_bold = is_sum and look.has_bold_sums
    cells = [cell(label, label_options, is_bold)]
    for index, text in enumerate(amounts):
        cells.append(cell("", label_options, is_bold=False))
        cells.append(cell(text, options, is_bold or (look.has_bold_column and index == 0)))
    return "".join(cells) + "\n"
