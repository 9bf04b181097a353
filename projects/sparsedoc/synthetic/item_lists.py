"""Lists. Each item is an object, and its box holds its bullet or number."""

from collections.abc import Callable

from sparsedoc.synthetic.headings import ROMAN_NUMERALS
from sparsedoc.synthetic.markup import Block, labelled_text, rgb
from sparsedoc.synthetic.style import Style

# The numbers are weights: they say how often each entry is chosen.
_BULLETS = {"•": 12, "●": 2, "–": 3, "\\-": 2, "—": 1, "▪": 2, "■": 1, "◦": 1, "o": 0.7, "·": 0.5}
_BULLETS |= dict.fromkeys(["➢", "✓", "►", "◆", "❖", "□", "»", "\\*", "→"], 0.25)
_COUNTERS = {"1": 5, "a": 4, "i": 1.5, "A": 0.5, "1.1": 0.7}
_COUNTER_FORMS = {"{}\\.": 5, "({})": 4, "{})": 2.5, "{}": 0.3}


def list_item(style: Style, marker: str, text: str, indent: float, hang: float, gap: float) -> str:
    """Returns the markup of one item. All lengths are in ems.

    The marker stands at `indent`, and the text `hang` further in. With no `hang`, further lines start
    under the marker. `gap` is the space above the item.
    """
    opening = f"#box(width: {hang:.1f}em)[{marker}];" if hang else f"#box[{marker}] "
    body = labelled_text("list_item", opening + text if marker else text)
    side = "right" if style.words.is_right_to_left else "left"
    item = f"par(hanging-indent: {hang:.1f}em, first-line-indent: 0em)[{body}]"
    return f"#block(width: 100%, above: {gap:.2f}em, below: 0em, inset: ({side}: {indent:.1f}em), {item})"


def whole_list(style: Style, items: list[str], height: float) -> Block:
    """Returns the items as one block, which is set off from its neighbours as the document's lists are."""
    gap = style.leading + style.habit("space around lists").choice([0.05, 0.3, 0.6, 0.9])
    return Block(f"#block(width: 100%, spacing: {gap:.2f}em)[{''.join(items)}]", height)


def markers(style: Style, level: int) -> tuple[Callable[[int], str], float]:
    """Returns a function from an item's index to its marker, and the width in ems that markers need."""
    habit = style.habit(f"markers {level}")
    chance = style.chance
    if chance.happens(0.55):
        bullet = habit.pick(_BULLETS)
        if habit.happens(0.25):
            bullet = f"#text(fill: {rgb(style.with_chance(habit).accent())})[{bullet}]"
        return lambda index: bullet, 1.0

    counter = chance.pick(_COUNTERS)
    form = "{}" if counter == "1.1" else habit.pick(_COUNTER_FORMS)
    form = f"#strong[{form}]" if habit.happens(0.12) else form
    start = chance.choice([0, 0, 0, chance.randint(1, 9)])
    section = chance.randint(1, 9)

    def marker(index: int) -> str:
        place = start + index
        letter = chr(ord("a") + place % 26)
        symbols = {
            "1": str(place + 1),
            "a": letter,
            "A": letter.upper(),
            "i": ROMAN_NUMERALS[place % len(ROMAN_NUMERALS)].lower(),
            "1.1": f"{section}.{place + 1}",
        }
        return form.format(symbols[counter])

    width = 2.4 if counter in ("i", "1.1") else 1.8
    return marker, width * style.letter_width / 0.53
