"""Ordinary text: paragraphs and lists. They are objects only among the layout classes."""

import math

from sparsedoc.synthetic.formulas import inline_formula
from sparsedoc.synthetic.headings import heading as heading
from sparsedoc.synthetic.item_lists import list_item, markers, whole_list
from sparsedoc.synthetic.markup import Block, join_blocks, labelled_text, rgb
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.words import shortened

# The numbers are weights: they say how often each entry is chosen.
_RUN_IN_HEADINGS = {"#strong[{}.] ": 4, "#strong[{}:] ": 2, "#emph[{}.] ": 2, "#strong[{}] – ": 1}


def running_text(
    style: Style, width: float, lines: float, formula_probability: float = 0, ending: str | None = None
) -> str:
    """Returns sentences that fill about this many lines. Each may be followed by an inline formula.

    The last ends with `ending`, or by default with a full stop.
    """
    chance = style.chance
    characters_per_em = 1 if style.words.script == "han" else 1.17 / style.letter_width
    characters_left = max(4, lines * width / style.font_size * characters_per_em)
    parts = []
    while characters_left >= 4:
        sentence = style.words.sentence()
        length = len(sentence)
        if characters_left - length < 4:
            sentence = shortened(sentence, max(8, int(characters_left))).rstrip(" ,.:;?!(-\u3002\uff0c")
            sentence += style.words.full_stop if ending is None else ending
        characters_left -= length
        parts.append(_with_accents(style, sentence))
        if chance.happens(formula_probability):
            parts.append(f" {inline_formula(chance)} ")
    return "".join(parts)


def _with_accents(style: Style, sentence: str) -> str:
    """Now and then gives a sentence emphasis, a link or a citation."""
    chance = style.chance
    words = sentence.split(" ")
    if len(words) < 8 or chance.happens(0.8):
        return sentence
    start = chance.randrange(1, len(words) - 3)
    end = min(start + chance.randint(1, 5), len(words) - 2)
    number = chance.randint(1, 60)
    link = f"#text(fill: {rgb(style.ink if style.is_grey or style.is_dark else '#1a4fb4')}, underline[{{}}])"
    accents = {
        "#emph[{}]": 3,
        "#strong[{}]": 2,
        link: 0.7,
        f"{{}} \\[{number}\\]": 2,
        f"{{}}#super[{number}]": 1,
    }
    # The empty string keeps Typst from taking a leading number or dash for a list.
    accented = chance.pick(accents).format('#"";' + " ".join(words[start:end]))
    return " ".join([*words[:start], accented, *words[end:]])


def paragraph(style: Style, width: float, formula_probability: float = 0, max_lines: float = 14) -> Block:
    """Returns a paragraph of up to about `max_lines` lines. A heading that runs into it is part of it."""
    chance = style.chance
    habit = style.habit("paragraphs")
    fewest_lines = min(habit.choice([0.35, 0.7, 1.5, 3]), max_lines / 3)
    lines = chance.log_uniform(fewest_lines, max_lines * habit.uniform(0.5, 1.3))
    ending = ":" if lines < 2.5 and chance.happens(0.25) else None
    markup = running_text(style, width, lines, formula_probability, ending)
    if chance.happens(habit.choice([0, 0.03, 0.03, 0.4])):
        markup = habit.pick(_RUN_IN_HEADINGS).format(style.words.phrase(1, 5)) + markup
    elif lines > 1.2 and chance.happens(0.03):
        markup = chance.choice(["#emph[{}]", "#emph[{}]", "#strong[{}]"]).format(markup)
    return Block(labelled_text("text", markup), (math.ceil(lines) + 0.5) * style.line_height)


def mathematical_paragraph(style: Style, width: float) -> Block:
    """Returns a short paragraph with a formula after most of its sentences."""
    return paragraph(style, width, formula_probability=0.8, max_lines=6)


def quotation(style: Style, width: float) -> Block:
    """Returns a paragraph that is set in from the margins, or in larger coloured letters."""
    chance = style.chance
    size = chance.choice([0.9, 1, chance.uniform(1.15, 1.6)])
    lines = chance.uniform(2, 6)
    colour = rgb(style.accent() if size > 1 else style.ink)
    settings = f'size: {size:.2f}em, fill: {colour}, style: "{chance.choice(["normal", "italic"])}"'
    text = labelled_text("text", running_text(style, 0.85 * width / size, lines))
    markup = f"#pad(x: {chance.randint(0, 10)}%, text({settings})[{text}])"
    return Block(markup, (lines + 1) * size * style.line_height)


def short_sections(style: Style, width: float) -> Block:
    """Returns several headings with a line or two under each, which make for a page of many objects."""
    blocks = []
    for _ in range(style.chance.randint(2, 6)):
        blocks += [heading(style, width, level=3), paragraph(style, width, max_lines=2.5)]
    return join_blocks(blocks)


def bullets(style: Style, width: float) -> Block:
    """Returns a list with bullets, numbers or letters, which may have lists within it."""
    chance = style.chance
    habit = style.habit("lists")
    indent = min(habit.choice([0, 0, 1, 1.5, 2, 3.5]), width / style.font_size / 12)
    items, height = _items(style, width, level=0, indent=indent)
    block = whole_list(style, items, height)
    if chance.happens(0.45):
        lead_in = labelled_text("text", running_text(style, width, chance.log_uniform(0.3, 2), ending=":"))
        return join_blocks([Block(lead_in, 2 * style.line_height), block])
    return block


def _items(style: Style, width: float, level: int, indent: float) -> tuple[list[str], float]:
    """Returns the items of one level, each followed by any below it, and about their height."""
    chance = style.chance
    habit = style.habit("list items")
    marker, marker_width = markers(style, level)
    hang = marker_width + habit.choice([0, 0.2, 0.6, min(2, width / 200)])
    gap = style.leading + habit.choice([0, 0, 0.2, 0.45, 0.8, 1.1])
    is_hanging = not habit.happens(0.08)
    max_lines = chance.log_uniform(0.3, 4.5)
    ending = chance.choice([None, None, ";", ""] if max_lines > 1 else ["", "", ";", None])
    has_sublists = level < 2 and width > 18 * style.font_size and chance.happens(0.25)
    has_lead_words = chance.happens(0.12)
    text_width = width - (indent + hang) * style.font_size

    items = []
    height = 0.0
    for index in range(chance.randint(2, 4 if level else 9)):
        lines = max_lines * chance.uniform(0.3, 1)
        text = running_text(style, text_width, lines, ending=ending)
        if has_lead_words:
            text = habit.pick(_RUN_IN_HEADINGS).format(style.words.phrase(1, 3)) + text
        items.append(list_item(style, marker(index), text, indent, hang if is_hanging else 0, gap))
        height += math.ceil(lines) * style.line_height + (gap - style.leading) * style.font_size
        if has_sublists and chance.happens(0.4):
            inner_items, inner_height = _items(style, width, level + 1, indent + hang)
            items += inner_items
            height += inner_height
    return items, height


def boxed_text(style: Style, width: float) -> Block:
    """Returns paragraphs or a list in a frame or on a tint."""
    chance = style.chance
    parts = []
    for _ in range(chance.randint(1, 2)):
        make_part = chance.choice([paragraph, paragraph, bullets])
        parts.append(make_part(style, width))
    body = join_blocks(parts)
    title = ""
    if chance.happens(0.6):
        title = labelled_text("section_header", f"#strong[{style.words.title(1, 5)}]") + "\n\n"
    fill = f"fill: {rgb(style.tint())}"
    stroke = f"stroke: {chance.uniform(0.4, 1.5):.1f}pt + {rgb(chance.choice([style.ink, style.accent()]))}"
    frame = chance.choice([fill, stroke, f"{fill}, {stroke}"])
    radius = chance.choice([0, 0, 6])
    markup = f"#block(width: 100%, inset: 8pt, {frame}, radius: {radius}pt)[{title}{body.markup}]"
    return Block(markup, body.height + 30)
