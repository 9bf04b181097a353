"""Notes at the foot of a column."""

import math

from sparsedoc.synthetic.markup import Block, labelled_text, rgb
from sparsedoc.synthetic.prose import running_text
from sparsedoc.synthetic.style import Style

# The numbers are weights: they say how often each entry is chosen.
_MARKS = {"#super[{}];": 4, "#super[{}] ": 4, "{}\\. ": 1, "{} ": 1, "({}) ": 1, "#super[({})] ": 0.6}
_RULE_LENGTHS = {"30%": 5, "15%": 1.5, "100%": 2, "0%": 1}


def footnotes(style: Style, width: float) -> Block:
    """Returns a few notes in small print, usually under a rule, which sink to the column's foot."""
    chance = style.chance
    habit = style.habit("footnotes")
    size = habit.uniform(0.72, 0.9)
    form = habit.pick(_MARKS)
    hang = habit.choice([0, 0, 0, 2, 2.8])
    indent = 0 if hang else habit.choice([0, 0, 1.2])
    leading = habit.uniform(0.45, 0.6)
    gap = leading + habit.choice([0, 0, 0.25, 0.6])
    first = int(chance.log_uniform(1, 60))
    has_symbols = chance.happens(0.12)

    notes = []
    height = 2 * style.font_size
    for index in range(int(chance.log_uniform(1, 7))):
        lines = chance.log_uniform(0.3, 4.5)
        mark = form.format(["\\*", "†", "‡", "§"][index % 4] if has_symbols else first + index)
        opening = f"#box(width: {hang}em)[{mark}];" if hang else mark
        note = labelled_text("footnote", opening + running_text(style, width / size, lines))
        notes.append(f"#par(hanging-indent: {hang}em)[{note}]")
        height += math.ceil(lines) * size * (0.7 + leading) * style.font_size
    settings = (
        f"#set text(size: {size:.2f}em);#set align(start);#set par(leading: {leading:.2f}em, "
        f"spacing: {gap:.2f}em, first-line-indent: (amount: {indent}em, all: true));"
    )
    rule = f"line(length: {habit.pick(_RULE_LENGTHS)}, stroke: 0.5pt + {rgb(style.ink)})"
    body = f"{settings}#block(width: 100%, below: 0.7em, {rule}){''.join(notes)}"
    return Block(f"#place(bottom, float: true, clearance: 1.4em, block(width: 100%)[{body}])", height)
