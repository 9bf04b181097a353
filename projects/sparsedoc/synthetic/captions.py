"""Captions and notes, which stand beside an object and outside its box."""

from sparsedoc.synthetic.markup import Block
from sparsedoc.synthetic.prose import running_text
from sparsedoc.synthetic.style import Style


def with_caption(
    style: Style, width: float, word: str, block: Block, is_above: bool, alignment: str = "center"
) -> Block:
    """Returns the block with a caption that starts with `word` and a number, such as "Table 3".

    A block whose caption is above it sometimes gets a note below it too.
    """
    chance = style.chance
    lines = chance.log_uniform(0.25, 3)
    template = chance.choice(["{}.", "#strong[{}:]", "#strong[{}]", "#smallcaps[{}] \\"])
    label = template.format(f"{word} {chance.randint(1, 14)}")
    weight = chance.choice([400, 400, 700])
    caption = f"#block[#text(size: 0.9em, weight: {weight})[{label} {running_text(style, width, lines)}]]"

    parts = [caption, block.markup] if is_above else [block.markup, caption]
    if is_above and chance.happens(0.4):
        note = f"{style.words.phrase(1)}: {running_text(style, width, chance.log_uniform(0.2, 3))}"
        parts.append(f"#block[#align(start, text(size: 0.75em)[{note}])]")
    least_gap = 0.35  # The caption's descenders hang into this gap.
    settings = f"#set align({alignment}); #set block(spacing: {chance.uniform(least_gap, 1.1):.1f}em)"
    body = "\n".join([settings, *parts])
    markup = f"#block(width: 100%, breakable: false, spacing: 1.5em)[{body}]"
    return Block(markup, block.height + (lines + 2) * style.line_height)
