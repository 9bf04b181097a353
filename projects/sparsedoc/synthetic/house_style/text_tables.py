"""Tables of words: fields with long descriptions, ruled schedules, and tables of contents."""

import math

from sparsedoc.synthetic.house_style.house import House
from sparsedoc.synthetic.markup import FRAME_INSET, LINE_BREAK, Block, labelled, rgb


def fitted_table(house: House, code: str, width: float, height: float, alignment: str = "start") -> Block:
    """Returns the code of a table as an object of this width, shrunk if it is too high for the column."""
    inner_width = width - 2 * FRAME_INSET
    max_height = 0.94 * house.column.height
    fitted = f"fit(block(width: {inner_width:.0f}pt, {code}), {width:.0f}pt, height: {max_height:.0f}pt)"
    above = house.style.habit("above tables").uniform(0.35, 1.1)
    below = house.style.habit("below tables").uniform(0.5, 1.5)
    table = f"align({alignment})[{labelled('table', f'align(start, {fitted})')}]"
    markup = f"#block(width: 100%, above: {above:.2f}em, below: {below:.2f}em, {table})\n"
    return Block(markup, min(height, max_height) + house.style.line_height)


def text_table(house: House, height: float | None = None, grid_probability: float = 0.5) -> Block:
    """Returns a table of about this height, whose cells hold paragraphs and lists."""
    style = house.style
    chance = house.chance
    look = style.habit("text tables")
    height = height or house.column.height * chance.log_uniform(0.07, 0.8)
    size = style.font_size * look.uniform(0.82, 1)
    paragraph_space = look.uniform(0.7, 1.4)
    padding = look.uniform(0.28, 0.65)
    ruling = "grid" if look.happens(grid_probability) else look.pick({"open": 5, "rows": 2, "columns": 1})
    count = min(chance.pick({2: 6, 3: 3, 4: 1.5, 5: 1, 6: 0.7}), max(2, int(house.letters / 16)))
    shares = [chance.uniform(0.7, 1.6) for _ in range(count)]
    main = 1 if count == 2 else chance.randint(1, count - 1)
    shares[main] = chance.uniform(2, 5)
    letters = [1.9 * house.column.width / size * share / sum(shares) - 2 for share in shares]
    sources = [style.words.number_source() if chance.happens(0.35) else None for _ in shares]
    longest = chance.log_uniform(1, 22) if count < 4 else chance.log_uniform(1, 6)

    rows: list[str] = []
    lines_left = height / (1.2 * size)
    while lines_left > 0 or len(rows) < 2:
        text, lines = _description(house, letters[main], min(lines_left, longest * chance.uniform(0.1, 1)))
        cells = []
        for width, source in zip(letters, sources, strict=True):
            length = min(24, width * chance.uniform(0.4, 1.3 if lines > 1 else 0.9))
            cells.append(source() if source and width > 11 else style.words.phrase_within(length))
        cells[main] = text
        rows.append("".join(f"[{cell}], " for cell in cells))
        lines_left -= lines + 1.6 * padding - 0.4

    header_fill = "none"
    header_ink = style.ink
    if chance.happens(0.9 if ruling != "grid" else 0.75):
        header_fill = look.pick({"none": 5, rgb(style.tint()): 2.5 if ruling != "open" else 0.5})
        if ruling != "open" and look.happens(0.2):
            header_fill = rgb(style.with_chance(look).accent())
            header_ink = style.ink_on_accent
        titles = [style.words.phrase_within(min(chance.uniform(6, 16), width)) for width in letters]
        rows.insert(0, "".join(f"text(fill: {rgb(header_ink)}, strong[{title}]), " for title in titles))
    columns = "".join(f"{share:.2f}fr, " for share in shares)
    justify = "true" if house.body.is_justified and count < 4 else "false"
    code = (
        f"{{ set text(size: {size:.1f}pt); set block(spacing: 1.1em); "
        f"set par(leading: 0.5em, spacing: {paragraph_space:.1f}em, justify: {justify}); "
        f"table(columns: ({columns}), inset: (x: 0.45em, y: {padding:.2f}em), "
        f"fill: (x, y) => if y == 0 {{ {header_fill} }}, "
        f"stroke: {_stroke(house, ruling, len(rows), chance.happens(0.75))},\n{''.join(rows)}) }}"
    )
    return fitted_table(house, code, house.column.width, height + 2 * size)


def _stroke(house: House, ruling: str, rows: int, is_closed: bool) -> str:
    rule = f"{house.usual('rules of tables', [0.35, 0.5, 0.5, 0.75])}pt + {rgb(house.style.ink)}"
    if ruling == "grid":
        return rule
    last_row = rows - 1 if is_closed or ruling != "open" else -1
    top = rule if ruling == "rows" else f"if y < 2 {{ {rule} }}"
    sides = rule if ruling == "columns" else "none"
    return f"(x, y) => (top: {top}, bottom: if y == {last_row} {{ {rule} }}, x: {sides})"


def _description(house: House, letters: float, lines: float) -> tuple[str, float]:
    """Returns the markup of a cell of about this many lines, and a better estimate of their number."""
    chance = house.chance
    words = house.style.words
    parts: list[str] = []
    used = 0.0
    while not parts or used < lines:
        length = min(max(lines, 0.8), chance.log_uniform(0.6, 5))
        text = words.phrase_within(length * letters)
        kind = chance.pick({"plain": 4, "term": 3, "stacked": 1.5, "bullets": 1.5}) if parts else "plain"
        term = f"strong[{words.phrase_within(chance.randint(2, 7))}]"
        if kind == "term" and letters > 35:
            text = f"#grid(columns: (5em, 1fr), {term}, [{text}])"
        elif kind == "stacked":
            text = f"#stack(spacing: 0.5em, {term}, pad(left: 3em)[{text}])"
            used += 1
        elif kind == "bullets":
            text = f"#list([{text}], [{words.phrase_within(0.6 * letters)}])"
            used += 1
        parts.append(text)
        used += math.ceil(length) + 0.5
    return "\n\n".join(parts), used - 0.5


def contents(house: House, count: int) -> Block:
    """Returns a table of contents with at most this many entries. As in DocLayNet, it is one table."""
    style = house.style
    chance = house.chance
    leading = chance.uniform(0.45, 1.1)
    line_height = style.font_size * (0.7 + leading)
    count = min(count, int(0.8 * house.column.height / line_height))
    leader = f"#box(width: 1fr, repeat(gap: {chance.choice([0.05, 0.3, 0.7])}em)[.])"
    leader = chance.pick({leader: 4, "#h(1fr)": 1})
    is_numbered = chance.happens(0.55)
    page = chance.randint(1, 60)
    lines = []
    for index in range(count):
        level = chance.choice([0, 1, 1, 1, 2, 2]) if index else 0
        page += chance.randint(0, 4)
        number = ".".join(str(chance.randint(1, 9)) for _ in range(level + 1))
        opening = f'#box(width: {1.5 + level}em, "{number}");' if is_numbered else ""
        title = style.words.phrase_within(chance.uniform(0.15, 0.6) * min(90, house.letters))
        line = f"#h({1.2 * level}em);{opening}{title} {leader} {page}"
        lines.append(line if level else f"#strong[{line}]")
    code = f"par(leading: {leading:.2f}em, justify: false)[{LINE_BREAK.join(lines)}]"
    return fitted_table(house, code, house.column.width, count * line_height)
