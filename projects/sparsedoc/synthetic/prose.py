"""Text that is no object, including the kinds that detectors mistake for tables and formulas."""

import math

from sparsedoc.synthetic.formulas import inline_formula
from sparsedoc.synthetic.materials import MONO
from sparsedoc.synthetic.style import Block, Style, rgb


def _text(style: Style, width: float, lines: float, maths: float = 0) -> str:
    wanted, parts = lines * width / style.size * (1 if style.words.script == "han" else 2.2), []
    while wanted >= 1:
        sentence = style.words.sentence()[: max(8, int(wanted))]
        wanted -= len(sentence)
        emphasis = style.chance.pick({"{}": 30, "#emph[{}] ": 1, "#strong[{}] ": 0.6})
        parts.append(
            emphasis.format(sentence)
            + (f" {inline_formula(style.chance)} " if style.chance.happens(maths) else "")
        )
    return "".join(parts)


def paragraph(style: Style, width: float, maths: float = 0, most_lines: float = 14) -> Block:
    lines = style.chance.skewed(0.5, most_lines)
    return Block(_text(style, width, lines, maths), (math.ceil(lines) + 0.5) * style.line)


def mathematical_paragraph(style: Style, width: float) -> Block:
    return paragraph(style, width, maths=0.8, most_lines=6)


def heading(style: Style, width: float) -> Block:
    chance = style.chance
    number = chance.choice(
        ["", "", f"{chance.randint(1, 9)}.{chance.randint(1, 9)}#h(1em)", f"{chance.randint(1, 30)}#h(1em)"]
    )
    size, colour = chance.skewed(1, 1.7), chance.choice([style.ink, style.accent()])
    decoration = chance.pick(
        {
            "": 8,
            f"stroke: (bottom: 0.7pt + {rgb(colour)}), inset: (bottom: 4pt),": 1,
            f"fill: {rgb(style.tint())}, inset: 4pt,": 0.7,
        }
    )
    text = (
        f'text(font: "{style.heading_font}", size: {size:.2f}em, weight: '
        f'"bold", fill: {rgb(colour)})[{number}{style.words.title(1, 6)}]'
    )
    side = chance.pick({"start": 5, "center": 1})
    return Block(f"#block(width: 100%, sticky: true, {decoration} align({side}, {text}))", 2.5 * style.line)


def bullets(style: Style, width: float) -> Block:
    chance, longest = style.chance, style.chance.skewed(0.3, 4)
    items = [_text(style, width, longest * chance.uniform(0.4, 1)) for _ in range(chance.randint(2, 9))]
    kind = chance.choice(
        ["list(", "list(marker: [–],", "enum(", 'enum(numbering: "(a)",', 'enum(numbering: "(i)",']
    )
    spacing = (
        f"indent: {chance.uniform(0, 2):.1f}em, body-indent: "
        f"{chance.uniform(0.5, 2.5):.1f}em, tight: {chance.choice(['true', 'false'])}"
    )
    return Block(
        f"#{kind} {spacing}, {', '.join(f'[{item}]' for item in items)})",
        len(items) * math.ceil(longest) * style.line,
    )


def references(style: Style, width: float) -> Block:
    chance, words, first = style.chance, style.words, style.chance.randint(1, 40)
    entries = [
        f"{words.phrase(2, 7).title()}. {words.phrase(4, 12)}. #emph[{words.phrase(2, 7).title()}], "
        f"{chance.randint(1, 90)}({chance.randint(1, 12)}):{chance.randint(1, 400)}"
        f"–{chance.randint(400, 999)}, {chance.randint(1960, 2025)}."
        for _ in range(int(chance.skewed(6, 45)))
    ]
    numbering = chance.choice(["[1]", "[1]", "1.", ""])
    if numbering:
        markup = (
            f'#enum(numbering: "{numbering}", start: {first}, tight: '
            f"{chance.choice(['true', 'false'])}, {', '.join(f'[{one}]' for one in entries)})"
        )
    else:
        markup = "\n".join(
            f"#par(hanging-indent: 1.5em, first-line-indent: 0em)[{entry}]" for entry in entries
        )
    return Block(markup, len(entries) * math.ceil(70 * style.size / width) * style.line)


def contents(style: Style, width: float) -> Block:
    chance, page, lines = style.chance, 1, []
    leader = chance.choice(
        ["#box(width: 1fr, repeat[.])", "#box(width: 1fr, repeat(gap: 0.4em)[.])", "#h(1fr)"]
    )
    is_numbered, gap = chance.happens(0.7), chance.uniform(0, 0.8)
    for index in range(chance.randint(10, 40)):
        level, page = chance.choice([0, 1, 1, 2]) if index else 0, page + chance.randint(0, 6)
        number = (
            f"#box(width: {1.5 + level}em)[{'.'.join(str(chance.randint(1, 9)) for _ in range(level + 1))}]"
            if is_numbered
            else ""
        )
        line = (
            f"#h({1.5 * level}em){number} "
            f"{style.words.fitting(chance.uniform(0.2, 0.7) * 2 * width / style.size)} {leader} {page}"
        )
        lines.append(line if level else f"#strong[{line}]")
    markup = (
        f"#block(width: 100%)[#set par(leading: {style.leading + gap:.2f}em)\n" + " \\\n".join(lines) + "]"
    )
    return Block(heading(style, width).markup + "\n" + markup, len(lines) * (style.line + gap * style.size))


def code(style: Style, width: float) -> Block:
    """A listing, or an algorithm between rules."""
    chance, words, depth, lines = style.chance, style.words, 0, []
    is_algorithm, is_numbered = chance.happens(0.5), chance.happens(0.5)
    comments = chance.choice([0, 0, 0.5])
    for number in range(1, chance.randint(5, 24)):
        depth = min(4, max(0, depth + chance.choice([-1, 0, 0, 1])))
        name, other = (words.phrase(1).lower() for _ in range(2))
        if is_algorithm:
            line = chance.choice(
                [
                    f"*for* {inline_formula(chance)} *do*",
                    f"*if* {inline_formula(chance)} *then*",
                    "*end*",
                    f"{words.phrase(2, 5)} {inline_formula(chance)}",
                ]
            )
        else:
            line = chance.choice(
                [
                    f"{name} = {other}({name}, {number});",
                    f"if ({name} > {other}) {{",
                    "}",
                    f"return {name};",
                    f"int {name}, {other};",
                ]
            )
        if chance.happens(comments):  # They line up like a column.
            line += f" #h(1fr) #box(width: 35%)[\\/\\/ {words.fitting(0.3 * width / style.size)}]"
        lines.append((f"#box(width: 2em)[{number}:]" if is_numbered else "") + f"#h({1.5 * depth}em) {line}")
    body = " \\\n".join(lines)
    if is_algorithm:
        body = (
            f"*Algorithm {chance.randint(1, 5)}* {words.phrase(2, 5)} #v(-0.6em) #line(length: "
            f"100%, stroke: 0.5pt) #v(-0.6em) {body}"
        )
    else:
        body = f'#set text(font: "{MONO}", size: 0.8em)\n{body}'
    frame = (
        chance.choice(["stroke: (y: 0.8pt)", "stroke: (y: 0.8pt)", "stroke: 0.6pt"])
        if is_algorithm
        else chance.pick(
            {
                "stroke: none": 2,
                "stroke: 0.5pt": 3,
                "stroke: (y: 0.5pt)": 1,
                f"fill: {rgb(style.tint())}": 1.5,
            }
        )
    )
    listing = Block(
        f"#block(width: {chance.choice([100, 100, 85])}%, inset: 5pt, {frame})"
        f"[#set text(dir: ltr); #set align(left)\n{body}]",
        (len(lines) + 2) * style.line,
    )
    return (
        captioned(style, width, "Listing", listing, chance.happens(0.3)) if chance.happens(0.4) else listing
    )


def boxed_text(style: Style, width: float) -> Block:
    chance = style.chance
    parts = [
        chance.choice([paragraph, paragraph, bullets])(style, width) for _ in range(chance.randint(1, 2))
    ]
    title = f"#strong[{style.words.title(1, 5)}]\n\n" if chance.happens(0.6) else ""
    fill, stroke = (
        f"fill: {rgb(style.tint())}",
        f"stroke: {chance.uniform(0.4, 1.5):.1f}pt + {rgb(chance.choice([style.ink, style.accent()]))}",
    )
    frame = f"{chance.choice([fill, stroke, f'{fill}, {stroke}'])}, radius: {chance.choice([0, 0, 6])}pt"
    body = "\n\n".join(part.markup for part in parts)
    return Block(
        f"#block(width: 100%, inset: 8pt, {frame})[{title}{body}]", sum(part.height for part in parts) + 30
    )


def addresses(style: Style, width: float) -> Block:
    """Authors under a title, or the parties of a letter."""
    chance, columns = style.chance, style.chance.randint(1, 4 if width > 350 else 2)
    lines, side = chance.randint(2, 5), chance.choice(["center", "center", "start"])
    letters = 1.7 * width / style.size / max(columns, 2)
    cells = (
        "["
        + " \\ ".join(style.words.fitting(chance.uniform(0.4, 1) * letters).title() for _ in range(lines))
        + "]"
        for _ in range(columns)
    )
    title = (
        (
            f"#align({side}, text(size: {chance.uniform(1.4, 2.4):.1f}em, "
            f'weight: "bold")[{style.words.title(3, 11)}])\n'
        )
        if chance.happens(0.6)
        else ""
    )
    return Block(
        f"{title}#grid(columns: (1fr,) * {columns}, align: {side}, inset: (y: 1em), {', '.join(cells)})",
        (lines + 5) * style.line,
    )


def blanks_to_fill(style: Style, width: float) -> Block:
    chance, words = style.chance, style.words
    blank = chance.choice(
        [
            "#box(width: 1fr, stroke: (bottom: 0.5pt))",
            "#box(width: 1fr, repeat[.])",
            "#box(width: 1fr, height: 1.3em, baseline: 0.3em, stroke: 0.5pt)",
        ]
    )

    def line() -> str:
        if chance.happens(0.25):
            return f"{words.phrase(2, 5)}? " + " ".join(
                f"#h(1em) #box(width: 0.8em, height: 0.8em, stroke: 0.5pt) {words.phrase(1)}"
                for _ in range(chance.randint(2, 3))
            )
        return " ".join(f"{words.phrase(1, 3)}: {blank}" for _ in range(chance.randint(1, 2)))

    lines = [line() for _ in range(chance.randint(2, 9))]
    return Block(
        "#block(width: 100%)[#set par(leading: 1.3em)\n" + " \\\n".join(lines) + "]",
        len(lines) * 2 * style.size,
    )


def captioned(
    style: Style, width: float, word: str, block: Block, above: bool, side: str = "center"
) -> Block:
    """Places an object with a caption, which is not part of its box."""
    chance, lines = style.chance, style.chance.skewed(0.25, 3)
    start = chance.choice(["{}.", "#strong[{}:]", "#strong[{}]", "#smallcaps[{}] \\"]).format(
        f"{word} {chance.randint(1, 14)}"
    )
    caption = (
        f"#text(size: 0.9em, weight: {chance.choice([400, 400, 700])})[{start} {_text(style, width, lines)}]"
    )
    parts = [caption, block.markup] if above else [block.markup, caption]
    if above and chance.happens(0.4):
        parts.append(
            f"#align(start, text(size: 0.75em)[{style.words.phrase(1)}: "
            f"{_text(style, width, chance.skewed(0.2, 3))}])"
        )
    body = f"#set align({side}); #set block(spacing: {chance.uniform(0.2, 1.1):.1f}em)\n" + "\n".join(
        part if part is block.markup else f"#block[{part}]" for part in parts
    )
    return Block(
        f"#block(width: 100%, breakable: false, spacing: 1.5em)[{body}]",
        block.height + (lines + 2) * style.line,
    )
