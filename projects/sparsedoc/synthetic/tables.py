"""How tables look: rules, fills and widths. A table's box leaves out its caption and notes."""

from sparsedoc.synthetic import table_cells
from sparsedoc.synthetic.materials import SANS
from sparsedoc.synthetic.prose import captioned
from sparsedoc.synthetic.style import Block, Style, labelled, rgb
from sparsedoc.synthetic.table_cells import Cells

_CONTENTS = {
    table_cells.figures: 13,
    table_cells.descriptions: 4.5,
    table_cells.pairs: 2,
    table_cells.marks: 1,
    table_cells.form: 1,
}
_RULES = {
    "grid": 6,
    "three": 4,
    "rows": 2.5,
    "header": 1.5,
    "none": 1.5,
    "columns": 2,
    "sums": 2,
    "cross": 0.6,
    "frame": 0.7,
}


def bare_table(style: Style, width: float, tallest: float = 560, is_form: bool = False) -> Block:
    chance = style.chance
    size, padding = style.size * chance.uniform(0.7, 1), chance.skewed(0.22, 0.75)
    pitch, letter = size * (0.7 + 2 * padding), size * (0.62 if style.font.startswith("DejaVu") else 0.53)
    content = table_cells.form if is_form else chance.pick(_CONTENTS)
    cells = content(style, width / letter, int(chance.skewed(1.8, max(3, min(48, tallest / pitch - 4)))))
    rules = "grid" if content is table_cells.form else chance.pick(_RULES)
    if rules in ("grid", "frame") and chance.happens(0.2):
        cells = table_cells.titled(style, cells)
    natural = (sum(cells.widths) + 2.5 * len(cells.widths)) * letter
    total = min(width - 4, natural * chance.uniform(1, 1.3) if chance.happens(0.45) else width)
    shares = [need + 2.5 for need in cells.widths]
    if chance.happens(0.5):  # The labels take all that is spare.
        shares[0] += max(0, total - natural) / letter
    columns = "".join(f"{total * share / sum(shares):.1f}pt, " for share in shares)
    fill, header_ink = _fills(style, cells)
    header = (
        f"show table.cell: it => if it.y < {cells.header_rows} {{ text(weight: "
        f"{chance.choice([400, 700, 700])}, fill: {header_ink}, it) }} else {{ it }}"
    )
    level = chance.choice(["top", "horizon"])
    aligns = "".join(f"{side} + {level}, " for side in cells.aligns)
    font = chance.pick(SANS) if chance.happens(0.15) else style.font
    body = (
        f'{{ set text(font: "{font}", size: {size:.1f}pt); '
        f"set par(justify: false, leading: 0.45em); {header}\n"
        f"table(columns: ({columns}), align: ({aligns}), "
        f"inset: (x: 0.4em, y: {padding:.2f}em), fill: {fill}, stroke: {_strokes(style, cells, rules)},\n"
        + ",\n".join(", ".join(row) for row in cells.rows)
        + ") }"
    )
    return Block(
        labelled("table", f"fit({body}, {width - 4:.0f}pt, height: {tallest:.0f}pt)"),
        min(tallest, len(cells.rows) * (pitch + (cells.lines_per_row - 1) * 1.15 * size)),
    )


def table(style: Style, width: float, tallest: float = 560) -> Block:
    chance, block = style.chance, bare_table(style, width, tallest)
    side = chance.pick({"center": 3, "start": 1})
    if chance.happens(0.3):
        return block._replace(markup=f"#align({side})[{block.markup}]")
    return captioned(
        style,
        width,
        chance.choice(["Table", "TABLE", style.words.phrase(1)]),
        block,
        chance.happens(0.8),
        side,
    )


def _strokes(style: Style, cells: Cells, rules: str) -> str:
    chance, header, last_row = style.chance, cells.header_rows, len(cells.rows) - 1
    colour = rgb(chance.pick({style.ink: 5, style.accent(): 1.5, "#aaaaaa": 1.5}))
    thin = f"{chance.skewed(0.25, 0.9):.2f}pt + {colour}"
    thick = chance.choice([thin, f"{chance.uniform(0.8, 1.6):.2f}pt + {colour}"])
    totals = f"y in ({''.join(f'{row}, ' for row in cells.totals)})"
    # When a cell has an inner rule above it and to its left, and whether the table has outer ones.
    above, left, has_ends, has_sides = {
        "grid": ("true", "true", True, chance.happens(0.85)),
        "three": (f"y == {header} or {totals} or (y < {header} and x > 0)", "false", True, False),
        "rows": ("true", "false", chance.happens(0.8), False),
        "header": (f"y == {header}", "false", False, False),
        "none": ("false", "false", False, False),
        "columns": (f"y <= {header} or {totals}", "true", True, chance.happens(0.7)),
        "sums": (f"x > 0 and (y == {header} or {totals})", "false", False, False),
        "cross": (f"y == {header}", "x == 1", chance.happens(0.4), False),
        "frame": (f"y == {header}", "false", True, True),
    }[rules]
    ends, sides = (thick if has else "none" for has in (has_ends, has_sides))
    final = thick if has_ends or (rules == "sums" and last_row in cells.totals) else "none"
    return (
        f"(x, y) => (top: if y == 0 {{ {ends} }} else if {above} {{ {thin} }}, "
        f"left: if x == 0 {{ {sides} }} else if {left} {{ {thin} }}, "
        f"bottom: if y == {last_row} {{ {final} }}, right: {sides})"
    )


def _fills(style: Style, cells: Cells) -> tuple[str, str]:
    """Also returns the colour of the header's text."""
    chance = style.chance
    if chance.happens(0.75 if style.is_grey else 0.35):
        return "none", rgb(style.ink)
    is_strong, tint = chance.happens(0.45), rgb(style.tint())
    header = (
        rgb(style.accent()) if is_strong else chance.choice([rgb(style.tint()), rgb(style.tint()), "none"])
    )
    tinted = chance.pick(
        {
            "false": 3,
            "calc.odd(y)": 3,
            "true": 1,
            "x == 0": 1,
            f"x == {chance.randrange(len(cells.widths))}": 1.5,
        }
    )
    ink = "#000000" if style.is_dark else "#ffffff"
    return f"(x, y) => if y < {cells.header_rows} {{ {header} }} else if {tinted} {{ {tint} }}", rgb(
        ink if is_strong else style.ink
    )
