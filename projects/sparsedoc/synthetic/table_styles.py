"""How tables look: the size of their text, their rules and their fills."""

from typing import NamedTuple

from sparsedoc.synthetic.markup import rgb
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.table_cells import Cells

# The ways of ruling a table, with weights that say how often each is chosen.
RULINGS = {
    "grid": 6,
    "booktabs": 4,
    "rows": 2.5,
    "header": 1.5,
    "none": 1.5,
    "columns": 2,
    "sums": 2,
    "cross": 0.6,
    "frame": 0.7,
}


class TableMetrics(NamedTuple):
    """The sizes of a table's text and rows."""

    font_size: float  # In points.
    padding: float  # Above and below a cell's text, as a share of the font size.
    letter_width: float  # Of an average letter, in points.

    @classmethod
    def choose(cls, style: Style, least_font_share: float = 0.7) -> "TableMetrics":
        """Returns random sizes. The font size is from `least_font_share` of the document's to all of it."""
        font_size = style.font_size * style.chance.uniform(least_font_share, 1)
        padding = style.chance.log_uniform(0.22, 0.75)
        letter_width = font_size * style.letter_width
        return cls(font_size, padding, letter_width)

    @property
    def row_height(self) -> float:
        """The height of a row with one line of text, in points."""
        return self.font_size * (0.7 + 2 * self.padding)

    def table_height(self, cells: Cells) -> float:
        """Estimates the height of a table with these cells, in points."""
        further_lines = (cells.lines_per_row - 1) * 1.15 * self.font_size
        return len(cells.rows) * (self.row_height + further_lines)


class _Rules(NamedTuple):
    """Where a table has rules. The conditions are Typst code in a cell's column `x` and row `y`."""

    above_if: str = "false"
    left_if: str = "false"
    has_top_and_bottom: bool = False
    has_sides: bool = False


def table_code(
    style: Style,
    cells: Cells,
    metrics: TableMetrics,
    widths: list[float],
    ruling: str,
    font: str | None = None,
) -> str:
    """Returns the Typst code of a table.

    `widths` are those of its columns in points, and `ruling` is a key of `RULINGS`. With no `font`, it
    usually has the document's.
    """
    chance = style.chance
    fill, header_ink = _fill_and_header_ink(style, cells)
    header_text = f"text(weight: {chance.choice([400, 700, 700])}, fill: {rgb(header_ink)}, it)"
    vertical_alignment = chance.choice(["top", "horizon"])
    if font is None:
        font = chance.pick(style.typefaces.sans) if chance.happens(0.15) else style.font
    settings = [
        f'set text(font: "{font}", size: {metrics.font_size:.1f}pt)',
        "set par(justify: false, leading: 0.45em)",
        f"show table.cell: it => if it.y < {cells.header_rows} {{ {header_text} }} else {{ it }}",
    ]
    columns = "".join(f"{width:.1f}pt, " for width in widths)
    alignments = "".join(f"{alignment} + {vertical_alignment}, " for alignment in cells.alignments)
    arguments = [
        f"columns: ({columns})",
        f"align: ({alignments})",
        f"inset: (x: 0.4em, y: {metrics.padding:.2f}em)",
        f"fill: {fill}",
        f"stroke: {_stroke(style, cells, ruling)}",
    ]
    rows = ",\n".join(", ".join(row) for row in cells.rows)
    return f"{{ {'; '.join(settings)}\ntable({', '.join(arguments)},\n{rows}) }}"


def _stroke(style: Style, cells: Cells, ruling: str) -> str:
    """Returns a Typst function that gives the rules around the cell in column `x` and row `y`."""
    chance = style.chance
    colour = rgb(chance.pick({style.ink: 5, style.accent(): 1.5, "#aaaaaa": 1.5}))
    inner = f"{chance.log_uniform(0.25, 0.9):.2f}pt + {colour}"
    outer = chance.choice([inner, f"{chance.uniform(0.8, 1.6):.2f}pt + {colour}"])
    rules = _choose_rules(style, cells, ruling)

    last_row = len(cells.rows) - 1
    underlines_total = ruling == "sums" and last_row in cells.total_rows
    top = outer if rules.has_top_and_bottom else "none"
    bottom = outer if rules.has_top_and_bottom or underlines_total else "none"
    sides = outer if rules.has_sides else "none"
    return (
        f"(x, y) => (top: if y == 0 {{ {top} }} else if {rules.above_if} {{ {inner} }}, "
        f"left: if x == 0 {{ {sides} }} else if {rules.left_if} {{ {inner} }}, "
        f"bottom: if y == {last_row} {{ {bottom} }}, right: {sides})"
    )


def _choose_rules(style: Style, cells: Cells, ruling: str) -> _Rules:
    chance = style.chance
    header = cells.header_rows
    starts_body = f"y == {header}"
    is_total = f"y in ({''.join(f'{row}, ' for row in cells.total_rows)})"
    rules_by_name = {
        "grid": _Rules("true", "true", has_top_and_bottom=True, has_sides=chance.happens(0.85)),
        "booktabs": _Rules(
            f"{starts_body} or {is_total} or (y < {header} and x > 0)", has_top_and_bottom=True
        ),
        "rows": _Rules("true", has_top_and_bottom=chance.happens(0.8)),
        "header": _Rules(starts_body),
        "none": _Rules(),
        "columns": _Rules(
            f"y <= {header} or {is_total}", "true", has_top_and_bottom=True, has_sides=chance.happens(0.7)
        ),
        "sums": _Rules(f"x > 0 and ({starts_body} or {is_total})"),
        "cross": _Rules(starts_body, "x == 1", has_top_and_bottom=chance.happens(0.4)),
        "frame": _Rules(starts_body, has_top_and_bottom=True, has_sides=True),
    }
    return rules_by_name[ruling]


def _fill_and_header_ink(style: Style, cells: Cells) -> tuple[str, str]:
    """Returns the code of the table's fill, and a colour of text that can be read on its header."""
    chance = style.chance
    if chance.happens(0.75 if style.is_grey else 0.35):
        return "none", style.ink
    has_strong_header = chance.happens(0.45)
    body_fill = rgb(style.tint())
    if has_strong_header:
        header_fill = rgb(style.accent())
        header_ink = style.ink_on_accent
    else:
        header_fill = chance.choice([rgb(style.tint()), rgb(style.tint()), "none"])
        header_ink = style.ink
    in_one_column = f"x == {chance.randrange(len(cells.widths))}"
    is_filled = chance.pick({"false": 3, "calc.odd(y)": 3, "true": 1, "x == 0": 1, in_one_column: 1.5})
    fill = f"(x, y) => if y < {cells.header_rows} {{ {header_fill} }} else if {is_filled} {{ {body_fill} }}"
    return fill, header_ink
