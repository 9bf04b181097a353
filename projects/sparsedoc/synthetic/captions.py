"""Captions and notes, which stand beside an object and outside its box."""

from sparsedoc.synthetic.headings import ROMAN_NUMERALS
from sparsedoc.synthetic.markup import Block, labelled_text, rgb
from sparsedoc.synthetic.prose import running_text
from sparsedoc.synthetic.style import Style

# The numbers are weights: they say how often each entry is chosen.
_LABELS = {
    "{}.": 3,
    "{}:": 3,
    "#strong[{}:]": 2,
    "#strong[{}.]": 3,
    "#strong[{}]": 2,
    "{} –": 0.7,
    "#upper[{}.]": 1.2,
    "#smallcaps[{}] \\": 1,
    "#strong[{}] \\": 1,
}
_EMPHASES = {"{}": 6, "#strong[{}]": 2, "#emph[{}]": 2}


def with_caption(
    style: Style, width: float, word: str, block: Block, is_above: bool, alignment: str = "center"
) -> Block:
    """Returns the block with a caption that starts with `word` and a number, such as "Table 3".

    A block whose caption is above it sometimes gets notes below it too.
    """
    chance = style.chance
    habit = style.habit("caption's place")
    is_long = style.options.layout and not is_above and chance.happens(0.3)
    lines = chance.uniform(2, 8) if is_long else chance.log_uniform(0.25, 3)
    text_alignment = "start" if lines > 2.5 or habit.happens(0.25) else alignment
    text = f"#block(width: 100%, align({text_alignment})[{caption(style, width, word, lines)}])"

    parts = [text, block.markup] if is_above else [block.markup, text]
    if is_above and chance.happens(0.4):
        parts += _notes(style, width)
    least_gap = 0.35  # The caption's descenders hang into this gap.
    settings = f"#set align({alignment}); #set block(spacing: {habit.uniform(least_gap, 1.2):.1f}em)"
    body = "\n".join([settings, *parts])
    markup = f"#block(width: 100%, breakable: false, spacing: 1.5em)[{body}]"
    return Block(markup, block.height + (lines + 2) * style.line_height)


def caption_word(style: Style, english: dict[str, float]) -> str:
    """Returns the word that starts a caption: one of these by its weight, or one in the page's script."""
    if style.words.script == "latin":
        return style.habit("caption words").pick(english)
    return style.words.phrase(1)


def caption(style: Style, width: float, word: str, lines: float) -> str:
    """Returns the markup of a caption of about this many lines, in the document's manner."""
    chance = style.chance
    habit = style.habit("captions")
    count = chance.randint(1, 14)
    within_chapter = f"{chance.randint(1, 9)}{habit.choice('.-')}{count}"
    numbers = {str(count): 6, within_chapter: 2, ROMAN_NUMERALS[count - 1]: 0.6}
    label = habit.pick(_LABELS).format(f"{word} {habit.pick(numbers)}")
    emphasis = habit.pick(_EMPHASES)
    size = habit.uniform(0.78, 1)
    font = habit.choice([style.font, style.font, style.heading_font])
    colour = rgb(style.with_chance(habit).accent() if habit.happens(0.12) else style.ink)
    if lines < 2 and habit.happens(0.12):  # Reports and magazines do not number their captions.
        label = ""
        size = min(size, 0.85)
    text = f"{label} {running_text(style, width, lines, ending=habit.choice([None, '']))}"
    text = labelled_text("caption", emphasis.format(text) if lines < 3 else text)
    settings = f'#set text(font: "{font}", size: {size:.2f}em, fill: {colour});'
    return f"{settings}#set par(leading: {min(style.leading, 0.6):.2f}em);{text}"


def _notes(style: Style, width: float) -> list[str]:
    """Returns a source or a remark, which is text, or marked notes, which are footnotes."""
    chance = style.chance
    if chance.happens(0.7):
        class_name = "text"
        openings = [chance.choice(["Source:", "Note:", "#emph[Notes:]", f"{style.words.phrase(1)}:"])]
    else:
        class_name = "footnote"
        marks = chance.choice([["a", "b", "c"], ["1", "2", "3"], ["\\*", "†", "‡"]])
        openings = [f"#super[{mark}]" for mark in marks[: chance.randint(1, 3)]]
    notes = []
    for opening in openings:
        lines = chance.log_uniform(0.2, 3 / len(openings))
        note = labelled_text(class_name, f"{opening} {running_text(style, width, lines)}")
        body = f"#set par(leading: 0.5em);#align(start, text(size: 0.75em)[{note}])"
        notes.append(f"#block(width: 100%, above: 0.5em)[{body}]")
    return notes
