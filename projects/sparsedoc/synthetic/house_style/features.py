"""What designers add to a report: photographs, charts, pull quotes, key figures, panels and directories."""

from dataclasses import replace

from sparsedoc.synthetic import charts
from sparsedoc.synthetic.house_style import body_text, displays, lists
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill
from sparsedoc.synthetic.markup import Block, content_arguments, join_blocks, rgb
from sparsedoc.synthetic.photographs import photograph

GUTTER = 16


def side_by_side(house: House, shares: list[float], makers: list[BlockMaker]) -> Block:
    """Returns a block from each maker, in columns whose widths are in proportion to the shares."""
    room = house.column.width - GUTTER * (len(shares) - 1)
    widths = [room * share / sum(shares) for share in shares]
    blocks = [make(house.within(width)) for make, width in zip(makers, widths, strict=True)]
    columns = "".join(f"{width:.1f}pt, " for width in widths)
    cells = content_arguments(block.markup for block in blocks)
    markup = f"#block(spacing: 1.6em, grid(columns: ({columns}), gutter: {GUTTER}pt, {cells}))\n"
    return Block(markup, max(block.height for block in blocks) + house.style.line_height)


def photo(house: House) -> Block:
    """Returns a photograph as wide as the column, often with a few small words under it."""
    chance = house.chance
    width = house.column.width
    height = min(width * chance.uniform(0.45, 1.25), house.column.height * chance.uniform(0.25, 0.45))
    blocks = [displays.drawing(house, photograph, width, height)]
    if chance.happens(0.55):
        count = chance.randint(1, 3)
        text = body_text.short_lines(house, count) if chance.happens(0.5) else house.sentences(0.7 * count)
        format = replace(house.caption, size=0.82, alignment="start")
        blocks = [Block(f"#block(below: 0.5em)[{blocks[0].markup}]", height)]
        blocks.append(house.block(format, "caption", text, count))
    return displays.unbroken(join_blocks(blocks))


def chart(house: House) -> Block:
    """Returns a chart under a short title, which may have a line for the unit below it."""
    chance = house.chance
    width = min(house.column.width, chance.uniform(260, 420))
    draw = chance.pick({charts.bar_chart: 6, charts.line_chart: 2, charts.pie_chart: 2.5})
    title = replace(house.headings[2], is_bold=True, below=0.1)
    blocks = [house.block(title, "section_header", house.style.words.title(1, 4))]
    if chance.happens(0.4):
        blocks.append(house.block(Format(size=0.8), "text", f"({house.style.words.phrase(1, 3)})"))
    figure = displays.drawing(house, draw, width, min(190, width * chance.uniform(0.55, 1.1)))
    blocks.append(figure._replace(markup=f"#block(above: 0.6em)[{figure.markup}]"))
    return displays.unbroken(join_blocks(blocks))


def row_of_pictures(house: House) -> Block:
    """Returns photographs or charts next to each other. Each is a figure."""
    count = house.chance.randint(2, max(2, min(4, int(house.column.width / 120))))
    return side_by_side(house, [1] * count, [house.chance.choice([photo, chart])] * count)


def pull_quote(house: House) -> Block:
    """Returns a sentence in large type. It is text, not a heading."""
    chance = house.chance
    style = house.style
    size = chance.uniform(1.25, 2) if house.column.width > 150 else 1.25
    format = Format(
        size, colour=style.accent(), is_italic=chance.happens(0.3), leading=0.55, above=1, below=1
    )
    text = chance.choice(["“{}.”", "{}."]).format(style.words.phrase(12, 30))
    return house.block(format, "text", text, len(text) / house.letters)


def standfirst(house: House) -> Block:
    """Returns an opening paragraph in bold or coloured type. It is text, not a heading."""
    chance = house.chance
    colour = chance.choice([None, house.style.accent()])
    format = replace(house.body, size=chance.uniform(1, 1.3), colour=colour, first=0, below=1.2)
    lines = chance.uniform(1.5, 5)
    return house.block(
        replace(format, is_bold=not colour or chance.happens(0.4)), "text", house.sentences(lines), lines
    )


def profile(house: House) -> Block:
    """Returns a small portrait beside a person's name and career."""
    chance = house.chance
    width = house.usual("portraits", [55, 70, 90, 110])

    def portrait(inner: House) -> Block:
        return displays.drawing(inner, photograph, inner.column.width, 1.2 * inner.column.width)

    def career(inner: House) -> Block:
        name = inner.block(
            replace(inner.headings[1], above=0), "section_header", inner.style.words.title(2, 4)
        )
        return join_blocks([name, *(body_text.paragraph(inner) for _ in range(chance.randint(1, 2)))])

    return displays.unbroken(side_by_side(house, [width, house.column.width - width], [portrait, career]))


def key_figure(house: House) -> Block:
    """Returns a large number and the words that explain it."""
    chance = house.chance
    template = chance.choice(["{}%", "\\${}m", "{}", "€{}bn", "+{}%"])
    large = Format(
        size=chance.uniform(2, 3), colour=house.style.accent(), is_bold=True, leading=0.25, above=1
    )
    number = house.block(large, "text", template.format(chance.randint(2, 480)))
    return join_blocks([number, house.block(Format(below=1), "text", house.style.words.phrase(2, 8), 2)])


def panel(house: House) -> Block:
    """Returns a heading and text on a fill, in light ink if the fill is strong."""
    chance = house.chance
    style = house.style
    is_strong = chance.happens(0.35)
    ink = style.ink_on_accent if is_strong else style.ink
    headings = tuple(replace(heading, colour=ink, decoration="") for heading in house.headings)
    inner = replace(house.within(house.column.width - 20), headings=headings, max_lines=7)
    body = fill(inner, {body_text.paragraph: 2, lists.items: 1}, chance.uniform(40, 130))
    text = f"text(fill: {rgb(ink)})[{body_text.heading(inner, 1).markup}{body.markup}]"
    colour = rgb(style.accent() if is_strong else style.tint())
    return displays.unbroken(Block(f"#block(fill: {colour}, inset: 10pt, {text})", body.height + 50))


def directory_entry(house: House) -> Block:
    """Returns a name with an address or posts under it. A bold name is a heading of its own."""
    chance = house.chance
    count = chance.randint(1, house.usual("length of entries", range(2, 7)))
    name = house.style.words.phrase(2, 3).title()
    lines = body_text.short_lines(house, count, 42)
    entry = Format(above=1, below=1)
    if house.always("plain names", 0.25):
        return house.block(entry, "text", f"{name} \\ {lines}", count + 1)
    heading = replace(house.headings[2], is_bold=True, above=1, below=0, left=0, leading=None)
    details = house.block(replace(entry, above=0), "text", lines, count)
    return join_blocks([house.block(heading, "section_header", name), details])
