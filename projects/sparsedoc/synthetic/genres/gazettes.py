"""Gazettes: narrow columns of justified prose, which detectors mistake for a table."""

import math
from dataclasses import replace

from sparsedoc.synthetic import page_setup
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.markup import Block, join_blocks, labelled_text, rgb
from sparsedoc.synthetic.page_setup import UPRIGHT_PAPER_SIZES, PageGeometry
from sparsedoc.synthetic.prose import running_text
from sparsedoc.synthetic.style import Style

_NARROWEST_COLUMN = 12  # In ems, with its gutter.


def gazette(style: Style) -> str:
    """Returns a page or two of notices in three to five columns, under a masthead or a running head."""
    chance = style.chance
    style = replace(style, font_size=chance.uniform(8, 10.5), leading=chance.uniform(0.4, 0.65))
    page = PageGeometry.choose(chance, chance.pick(UPRIGHT_PAPER_SIZES), max_margin_share=0.09)
    max_columns = int(page.body.width / style.font_size / _NARROWEST_COLUMN)
    columns = max(3, min(chance.pick({3: 6, 4: 3, 5: 1}), max_columns))
    gutter = chance.uniform(8, 20)

    head = _masthead(style) if chance.happens(0.4) else _running_head(style)
    body = Area(page.body.width, page.body.height - head.height)
    top = page.margin_y + head.height
    column = body.column(columns, gutter)
    is_indented = chance.happens(0.7)
    spacing = style.leading if is_indented else style.leading + 0.6
    settings = [
        page_setup.page_size(page),
        f"#set page(margin: (top: {top:.0f}pt), header-ascent: 8pt, header: [{head.markup}])\n",
        page_setup.page_columns(columns, gutter),
        f"#set text(size: {style.font_size:.1f}pt)\n",
        f"#set par(justify: true, leading: {style.leading:.2f}em, spacing: {spacing:.2f}em, "
        f"first-line-indent: (amount: {1 if is_indented else 0}em, all: true))\n",
    ]
    if chance.happens(0.5):
        rules = ""
        for index in range(1, columns):
            x = page.margin_x + index * (column.width + gutter) - gutter / 2
            line = f"line(angle: 90deg, length: {body.height:.0f}pt, stroke: 0.4pt + {rgb(style.ink)})"
            rules += f"#place(top + left, dx: {x:.1f}pt, dy: {top:.0f}pt, {line})"
        settings.append(f"#set page(background: [{rules}])\n")
    if chance.happens(0.2):
        settings.append(page_setup.turned_margin_text(style, page))
    length = columns * body.height * chance.choice([0.9, 1.8, 1.8])
    return "".join(settings) + _notices(style, column.width, length)


def _running_head(style: Style) -> Block:
    chance = style.chance
    title = f"#strong[{style.words.phrase_within(30).title()}]"
    date = f"{style.words.phrase_within(9)} {chance.randint(1, 28)}, {chance.randint(1890, 2030)}"
    pieces = chance.sample([title, date, str(chance.randint(2, 9999))], 3)
    line = " #h(1fr) ".join(labelled_text("page_header", piece) for piece in pieces)
    sides = chance.choice(["bottom", "bottom", "y"])
    stroke = f"({sides}: {chance.log_uniform(0.4, 1.8):.1f}pt + {rgb(style.ink)})"
    return Block(f"#block(width: 100%, inset: (y: 4pt), stroke: {stroke})[{line}]", 24)


def _masthead(style: Style) -> Block:
    size = style.chance.uniform(22, 42)
    name = labelled_text("title", style.words.phrase_within(style.chance.uniform(10, 16)).title())
    title = f'#align(center, text(font: "{style.heading_font}", size: {size:.0f}pt, weight: 700)[{name}])'
    running_head = _running_head(style)
    return Block(title + running_head.markup, size + 12 + running_head.height)


def _notices(style: Style, width: float, length: float) -> str:
    """Returns notices that together fill about `length` points of a column of this width."""
    chance = style.chance
    max_lines = chance.log_uniform(8, 30)
    title_alignment = chance.choice(["center", "center", "start"])
    divider_length = chance.choice([0, 0, 30, 100])
    divider = f"#align(center, line(length: {divider_length}%, stroke: 0.5pt + {rgb(style.ink)}))"
    blocks = []
    while length > 0:
        notice = []
        if chance.happens(0.8):
            title = style.words.phrase_within(chance.uniform(0.6, 2.5) * width / style.font_size)
            title = labelled_text("section_header", chance.choice([title, title.upper()]))
            text = f"#set par(justify: false, first-line-indent: 0em); #strong[{title}]"
            markup = f"#block(width: 100%, sticky: true, below: 0.7em, align({title_alignment})[{text}])"
            notice.append(Block(markup, 2.5 * style.line_height))
        for _ in range(chance.randint(1, 4)):
            lines = chance.log_uniform(2, max_lines)
            markup = labelled_text("text", running_text(style, width, lines))
            notice.append(Block(markup, math.ceil(1.1 * lines) * style.line_height))
        if divider_length:
            notice.append(Block(divider, style.line_height))
        blocks += notice
        length -= sum(block.height for block in notice)
    return join_blocks(blocks).markup
