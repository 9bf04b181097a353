"""Lists and bibliographies. Each item is an object, with its marker and without the items under it."""

from dataclasses import replace

from sparsedoc.synthetic.house_style.body_text import lead_in, paragraph
from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import BULLETS, NUMBERINGS, BlockMaker, House
from sparsedoc.synthetic.markup import Block, join_blocks


def marker(pattern: str, number: int) -> str:
    """Returns the markup of a bullet, or of a number in one of Typst's patterns."""
    if pattern in BULLETS:
        return literal(pattern)
    return f'#numbering("{pattern}", {number});'


def marker_width(house: House, pattern: str) -> float:
    """Returns the room that a marker and the gap after it need, in ems."""
    if pattern in BULLETS:
        return 0.7 + house.marker_gap
    digits = 2 if "i" in pattern else 1
    return 0.42 * (len(pattern) + digits) + house.marker_gap


def hanging_item(house: House, format: Format, mark: str, text: str, lines: float) -> Block:
    """Returns a list item whose text hangs beside the markup `mark`, by the format's hanging indent."""
    # The inner box keeps a long marker on one line.
    box = f"#box(width: {format.hanging * house.style.font_size:.1f}pt)[#box[{mark}]];"
    return house.block(format, "list_item", box + text, lines)


def items(house: House, depth: int = 0, left: float = 0, between: BlockMaker | None = None) -> Block:
    """Returns a list that may have further lists in it. `between` makes what may follow an item."""
    chance = house.chance
    pattern = house.markers[depth] if chance.happens(0.7) else chance.pick(BULLETS | NUMBERINGS)
    format = replace(house.item, left=left + house.item.left * (depth == 0))
    format = replace(format, hanging=marker_width(house, pattern))
    max_lines = chance.log_uniform(0.35, 0.6 * house.max_lines)
    nesting_probability = chance.choice([0, 0, 0, 0.3]) if depth < 2 and house.letters > 45 else 0
    has_terms = chance.happens(0.12)
    ending = chance.choice([".", ".", ";", ""])
    inner_left = format.left + format.hanging
    inner = house.within(house.column.width - inner_left * house.style.font_size)

    blocks = []
    for number in range(1, 1 + round(chance.log_uniform(2, 8 if depth == 0 else 4))):
        lines = max_lines * chance.uniform(0.3, 1)
        term = f"#strong[{house.style.words.phrase(1, 3)}:] " if has_terms else ""
        text = term + inner.sentences(lines, ending)
        blocks.append(hanging_item(house, format, marker(pattern, number), text, lines))
        if chance.happens(nesting_probability):
            blocks.append(items(house, depth + 1, inner_left))
        elif between is not None and chance.happens(0.35):
            blocks.append(indented(house, inner_left, between))
    return join_blocks(blocks)


def introduced_list(house: House) -> Block:
    """Returns a list, usually after a line that introduces it."""
    blocks = [lead_in(house)] if house.chance.happens(0.8) else []
    between = further_paragraph if house.chance.happens(0.1) else None
    return join_blocks([*blocks, items(house, between=between)])


def further_paragraph(house: House) -> Block:
    """Returns a short paragraph with no indent, such as follows an item or a term."""
    return paragraph(replace(house, max_lines=4), format=replace(house.body, first=0))


def indented(house: House, ems: float, make_block: BlockMaker) -> Block:
    """Returns a block that is made for a narrower column and moved in from the left."""
    left = ems * house.style.font_size
    block = make_block(house.within(house.column.width - left))
    spacing = house.style.leading + house.item.above
    markup = f"#block(width: 100%, inset: (left: {left:.1f}pt), spacing: {spacing:.2f}em)[{block.markup}]\n"
    return Block(markup, block.height)


def unmarked_entries(house: House) -> Block:
    """Returns short entries with no markers and with space between them. Each is text."""
    chance = house.chance
    space = chance.uniform(0.45, 1.1)
    format = Format(left=chance.choice([0, 2, 4]), above=space, below=space)
    longest = chance.log_uniform(2, 9)
    count = round(chance.log_uniform(3, 22))
    entries = [house.style.words.phrase(1, round(longest)) for _ in range(count)]
    return join_blocks([house.block(format, "text", entry) for entry in entries])


def bibliography(house: House, count: int) -> Block:
    """Returns references, either numbered or with only a hanging indent."""
    chance = house.chance
    words = house.style.words
    template = chance.pick({"[{}]": 5, "{}.": 2, "{}": 1, "": 2.5})
    space = chance.choice([0, 0, 0.3, 0.8])
    format = Format(
        size=chance.choice([0.85, 0.9, 1]),
        is_justified=house.body.is_justified,
        hanging=0.45 * len(template) + 0.6 if template else chance.uniform(1, 2.5),
        above=space,
        below=space,
    )
    has_titles = chance.happens(0.6)
    first_number = chance.choice([1, chance.randint(2, 50)])
    blocks = []
    for number in range(first_number, first_number + count):
        names = [
            f"{chance.choice('ABCDEGHJKLMPRST')}. {words.phrase(1)}" for _ in range(chance.randint(1, 5))
        ]
        title = f"{words.phrase(4, 13)}, " if has_titles else ""
        place = f"#strong[{chance.randint(1, 120)}], {chance.randint(1, 9999)} ({chance.randint(1950, 2026)})"
        text = f"{', '.join(names)}, {title}#emph[{words.phrase(1, 4).title()}] {place}."
        lines = len(text) / house.letters
        if template:
            blocks.append(hanging_item(house, format, literal(template.format(number)), text, lines))
        else:
            blocks.append(house.block(format, "list_item", text, lines))
    return join_blocks(blocks)


def table_notes(house: House) -> Block:
    """Returns the small print under a table: list items if it hangs from marks, and otherwise text."""
    chance = house.chance
    format = Format(size=chance.uniform(0.72, 0.95), leading=0.5, below=chance.choice([0, 0, 0.3]))
    pattern = chance.choice(["(1)", "(a)", "1.", "*"])
    hangs = chance.happens(0.45)
    blocks = []
    for number in range(1, 1 + chance.pick({1: 4, 2: 2, 3: 1.5, 5: 0.5})):
        lines = chance.log_uniform(0.3, 3)
        text = house.sentences(lines)
        mark = marker(pattern, number)
        if hangs:
            blocks.append(hanging_item(house, replace(format, hanging=1.8), mark, text, lines))
        else:
            opening = chance.choice(["Note:", "Source:", f"#super[{mark}]"])
            blocks.append(house.block(format, "text", f"{opening} {text}", lines))
    notes = join_blocks(blocks)
    return Block(f"#block(above: 0.6em, below: 1.4em)[{notes.markup}]\n", notes.height)
