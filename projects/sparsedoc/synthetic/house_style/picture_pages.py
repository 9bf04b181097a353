"""Pages of a designed report that a photograph or a colour fills, wholly or in part."""

from dataclasses import replace

from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import House
from sparsedoc.synthetic.house_style.report_text import page_heading, prose_columns
from sparsedoc.synthetic.house_style.text_tables import contents
from sparsedoc.synthetic.markup import join_blocks, labelled_at_edge, rgb
from sparsedoc.synthetic.page_setup import PageGeometry
from sparsedoc.synthetic.photographs import photograph


def picture_page(house: House, paper: Area) -> str:
    """Returns a cover or a divider: a few light words on a colour or on a darkened photograph."""
    chance = house.chance
    colour = chance.colour((0.05, 0.35), house.style.hue)
    background = "none"
    if chance.happens(0.55):
        canvas = Canvas(house.style, *paper)
        photograph(canvas)
        veil = f'rect(width: 100%, height: 100%, fill: rgb("{colour}{chance.randint(110, 220):02x}"))'
        background = f"{{ place({canvas.to_typst()}); place({veil}) }}"
    light = tuple(replace(heading, colour="#ffffff", decoration="") for heading in house.headings)
    house = replace(house, headings=light)
    large = replace(light[0], size=chance.uniform(2.5, 5), leading=0.4, below=2)
    kind = chance.pick({"cover": 2, "slogan": 1, "text": 3, "contents": 0.6})
    if kind == "cover":
        blocks = [
            house.block(large, "title", f"{house.style.words.title(1, 4)} {chance.randint(1998, 2026)}")
        ]
        blocks.append(
            house.block(Format(1.4, alignment=large.alignment), "text", house.style.words.phrase(2, 8))
        )
    elif kind == "slogan":
        blocks = [house.block(replace(large, size=3), "text", f"{house.style.words.phrase(8, 18)}.")]
    elif kind == "text":
        blocks = [
            page_heading(house, 1),
            prose_columns(house, chance.randint(1, 3), chance.uniform(80, 260)),
        ]
    else:
        background = "none"  # A table's box is found from its ink, which needs plain paper.
        blocks = [page_heading(house, 1), contents(house.within(260), chance.randint(6, 14))]
    body = f"#set text(fill: white)\n#v({chance.uniform(0, 0.25) * house.column.height:.0f}pt)\n"
    settings = f"fill: {rgb(colour)}, background: {background}, header: none, footer: none, foreground: none"
    return f"#page({settings})[{body}{join_blocks(blocks).markup}]\n"


def bleeding_photo_page(house: House, page: PageGeometry) -> str:
    """Returns text in columns under a photograph that runs off the top of the page."""
    chance = house.chance
    width = page.paper.width * chance.choice([1, chance.uniform(0.4, 0.7)])
    height = page.paper.height * chance.uniform(0.15, 0.55)
    canvas = Canvas(house.style, width, height)
    photograph(canvas)
    side, outwards = chance.choice([("left", -4), ("right", 4)])
    photo = (
        f"place(top + {side}, dx: {outwards}pt, dy: -4pt)[{labelled_at_edge('figure', canvas.to_typst())}]"
    )
    heading = page_heading(house, 0.7)
    length = 0.75 * (page.paper.height - height - page.margin_y - 30 - heading.height)
    text = heading.markup + prose_columns(house, chance.randint(1, 3), length).markup
    settings = f"margin: (top: {height + 25:.0f}pt), header: none, foreground: none, background: {photo}"
    return f"#page({settings})[{text}]\n"
