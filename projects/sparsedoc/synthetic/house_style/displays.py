"""Tables, figures and listings in a house style, with the captions, headings and notes around them."""

from collections.abc import Callable
from dataclasses import replace

from sparsedoc.synthetic.assets import MONO
from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.figures import uncaptioned_figure
from sparsedoc.synthetic.formulas import displayed_formula
from sparsedoc.synthetic.house_style import body_text
from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import House
from sparsedoc.synthetic.house_style.lists import table_notes
from sparsedoc.synthetic.house_style.statements import statement
from sparsedoc.synthetic.markup import FRAME_INSET, LINE_BREAK, Block, join_blocks, labelled, rgb
from sparsedoc.synthetic.tables import uncaptioned_table


def drawing(house: House, draw: Callable[[Canvas], None], width: float, height: float) -> Block:
    """Returns one panel as a figure with no caption."""
    canvas = Canvas(house.style, width - 2 * FRAME_INSET, height)
    draw(canvas)
    return Block(labelled("figure", canvas.to_typst()), height + 2 * FRAME_INSET)


def captioned(house: House, word: str, block: Block, is_above: bool, max_lines: float = 1.5) -> Block:
    """Returns a table or figure with a caption that starts with `word` and a number."""
    chance = house.chance
    number = chance.randint(1, 19)
    templates = ("{} {}.", "{} {}:", "#strong[{} {}.]", "#strong[{} {}]", "{} 3-{}", "#upper[{}] {}.")
    lines = chance.log_uniform(0.3, max_lines)
    text = f"{house.usual('captions', templates).format(word, number)} {house.sentences(lines)}"
    format = house.caption
    if lines > 1.5:
        format = replace(format, alignment="start", is_justified=house.body.is_justified, is_bold=False)
    caption = house.block(format, "caption", text, lines)
    gap = chance.uniform(0.35, 1.1)
    body = Block(f"#block(width: 100%, spacing: {gap:.1f}em, align({format.alignment})[{block.markup}])\n", 0)
    if house.caption.alignment == "center" or max_lines > 3:
        body = Block(f"#block(width: 100%, spacing: {gap:.1f}em, align(center)[{block.markup}])\n", 0)
    parts = join_blocks([caption, body] if is_above else [body, caption])
    return unbroken(Block(parts.markup, block.height + caption.height + house.style.line_height))


def unbroken(block: Block) -> Block:
    """Returns the block with space around it, and keeps it on one page."""
    return block._replace(markup=f"#block(width: 100%, breakable: false, spacing: 1.5em)[{block.markup}]\n")


def figure(house: House, max_lines: float = 1.5) -> Block:
    """Returns any figure, with a caption of at most `max_lines` lines below it."""
    block = uncaptioned_figure(house.style, house.column.width, 0.5 * house.column.height)
    return captioned(house, house.chance.choice(["Figure", "Fig."]), block, False, max_lines)


def table(house: House, max_lines: float = 1.5) -> Block:
    """Returns any table, with a caption of at most `max_lines` lines."""
    block = uncaptioned_table(house.style, house.column.width, 0.6 * house.column.height)
    return captioned(house, "Table", block, house.chance.happens(0.85), max_lines)


def introduced_statement(house: House) -> Block:
    """Returns a financial statement under a heading or a lead-in, sometimes with notes below it."""
    chance = house.chance
    blocks = []
    if chance.happens(0.5):
        blocks.append(body_text.headings(house))
    if chance.happens(0.7):
        blocks.append(body_text.lead_in(house))
    blocks.append(statement(house))
    if chance.happens(0.12):
        blocks.append(statement(house, rows=chance.randint(3, 9)))
    if chance.happens(0.3):
        blocks.append(table_notes(house))
    return join_blocks(blocks)


def formula(house: House) -> Block:
    """Returns a displayed formula."""
    return displayed_formula(house.style, house.column.width)


def commands(house: House, max_lines: float = 14) -> Block:
    """Returns commands or settings in a fixed-width font. They are one text object."""
    chance = house.chance
    count = int(chance.log_uniform(1, max_lines))
    decorations = {
        "": 4,
        f"fill: {rgb(house.style.tint())}, inset: 0.6em": 2,
        f"stroke: 0.5pt + {rgb(house.style.ink)}, inset: 0.6em": 1.5,
        f"stroke: (y: 0.5pt + {rgb(house.style.ink)}), inset: (y: 0.6em)": 1,
    }
    format = Format(size=0.8, font=MONO, leading=0.55, above=0.6, below=0.6)
    format = replace(format, left=chance.choice([0, 0, 2]), decoration=chance.pick(decorations))
    lines = [_command(house, is_first=index == 0) for index in range(count)]
    return house.block(format, "text", LINE_BREAK.join(lines), count / format.size)


def _command(house: House, is_first: bool) -> str:
    chance = house.chance
    first, second, third = (house.style.words.phrase(1).lower() for _ in range(3))
    lines = [
        f"{first} -{chance.choice('acfpvx')} /{second}/{third}",
        f"{first.upper()}_{second.upper()}={third}",
        f"{first} --{second} {chance.randint(1, 9999)} {third}.cfg",
        f"<{first} {second}='{third}'>",
        f"{first}.{second}({third}, {chance.randint(0, 99)});",
        f"{first.upper()} {second.upper()}({third.upper()})",
    ]
    indent = "" if is_first else "\u00a0" * chance.choice([0, 0, 0, 2, 4])
    return literal(indent + chance.choice(lines)[: int(0.85 * house.letters)])


def terminal_screen(house: House) -> Block:
    """Returns a text-mode screen in a frame: a title, prompts with values, and keys. It is one text."""
    chance = house.chance
    words = house.style.words
    size = min(0.8 * house.style.font_size, house.column.width / 52)
    lines = [words.phrase_within(28).title().center(70), "", f"{words.phrase_within(30)}.", ""]
    for _ in range(chance.randint(2, 14)):
        prompt = (words.phrase_within(chance.randint(6, 22)) + " ." * 16)[:30]
        value = words.phrase_within(chance.randint(1, 9)).upper()
        lines.append(f"  {prompt}  {value:12}{words.phrase_within(22) if chance.happens(0.6) else ''}")
    lines += [""] * chance.randint(1, max(1, 22 - len(lines)))
    lines.append("   ".join(f"F{key}={words.phrase_within(7)}" for key in (3, 5, 12)))
    frame = f"stroke: 0.6pt + {rgb(house.style.ink)}, radius: {chance.choice([0, 8, 12])}pt, inset: 1.2em"
    format = Format(size / house.style.font_size, MONO, leading=0.45, above=0.8, below=0.8, decoration=frame)
    text = LINE_BREAK.join(literal(line.replace(" ", "\u00a0")) for line in (line.rstrip() for line in lines))
    return unbroken(Block(format.render(house.style, "text", text), (len(lines) + 3) * 1.2 * size))
