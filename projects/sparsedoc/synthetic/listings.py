"""Source code and algorithms, which detectors mistake for tables and formulas."""

from sparsedoc.synthetic.captions import with_caption
from sparsedoc.synthetic.formulas import inline_formula
from sparsedoc.synthetic.markup import LINE_BREAK, Block, labelled_text, rgb
from sparsedoc.synthetic.style import Style


def listing(style: Style, width: float) -> Block:
    """Returns a listing of source code, or an algorithm between rules. Its lines are one text."""
    chance = style.chance
    is_algorithm = chance.happens(0.5)
    lines = _listing_lines(style, width, is_algorithm)
    if is_algorithm:
        name = f"*Algorithm {chance.randint(1, 5)}* {style.words.phrase(2, 5)}"
        title = labelled_text("section_header", name)
        opening = f"#block(below: 0.45em)[{title}]#block(spacing: 0.45em, line(length: 100%, stroke: 0.5pt))"
        frame = chance.choice(["stroke: (y: 0.8pt)", "stroke: (y: 0.8pt)", "stroke: 0.6pt"])
    else:
        opening = f'#set text(font: "{chance.pick(style.typefaces.mono)}", size: 0.8em)\n'
        shaded = f"fill: {rgb(style.tint())}"
        frame = chance.pick({"stroke: none": 2, "stroke: 0.5pt": 3, "stroke: (y: 0.5pt)": 1, shaded: 1.5})
    text = labelled_text("text", f"#block(width: 100%, above: 0.45em)[{LINE_BREAK.join(lines)}]")
    body = f"#set text(dir: ltr); #set par(justify: false); #set align(left)\n{opening}{text}"
    markup = f"#block(width: {chance.choice([100, 100, 85])}%, inset: 5pt, {frame})[{body}]"
    block = Block(markup, (len(lines) + 2) * style.line_height)
    if chance.happens(0.4):
        return with_caption(style, width, "Listing", block, is_above=chance.happens(0.3))
    return block


def _listing_lines(style: Style, width: float, is_algorithm: bool) -> list[str]:
    chance = style.chance
    is_numbered = chance.happens(0.5)
    comment_probability = chance.choice([0, 0, 0.5])
    depth = 0
    lines = []
    for number in range(1, chance.randint(5, 24)):
        depth = min(4, max(0, depth + chance.choice([-1, 0, 0, 1])))
        statement = _statement(style, number, is_algorithm)
        if chance.happens(comment_probability):  # Comments line up like a table's column.
            comment = style.words.phrase_within(0.3 * width / style.font_size)
            statement += f" #h(1fr) #box(width: 35%)[\\/\\/ {comment}]"
        line_number = f"#box(width: 2em)[{number}:]" if is_numbered else ""
        lines.append(f"{line_number}#h({1.5 * depth}em) {statement}")
    return lines


def _statement(style: Style, number: int, is_algorithm: bool) -> str:
    chance = style.chance
    name = style.words.phrase(1).lower()
    other = style.words.phrase(1).lower()
    if is_algorithm:
        statements = [
            f"*for* {inline_formula(chance)} *do*",
            f"*if* {inline_formula(chance)} *then*",
            "*end*",
            f"{style.words.phrase(2, 5)} {inline_formula(chance)}",
        ]
    else:
        statements = [
            f"{name} = {other}({name}, {number});",
            f"if ({name} > {other}) {{",
            "}",
            f"return {name};",
            f"int {name}, {other};",
        ]
    return chance.choice(statements)
