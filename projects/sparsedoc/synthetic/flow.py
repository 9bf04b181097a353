"""Filling a column with a random run of blocks."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from sparsedoc.synthetic import aligned_text, prose
from sparsedoc.synthetic.figures import figure
from sparsedoc.synthetic.footnotes import footnotes
from sparsedoc.synthetic.formulas import displayed_formula, inline_formula
from sparsedoc.synthetic.listings import listing
from sparsedoc.synthetic.markup import Block, join_blocks, labelled_text
from sparsedoc.synthetic.signatures import signature
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.tables import table, uncaptioned_table


class Area(NamedTuple):
    """The size of a page, a column or another space for content, in points."""

    width: float
    height: float

    def column(self, count: int, gutter: float) -> "Area":
        """Returns the size of one of `count` equal columns that have `gutter` points between them."""
        return Area((self.width - gutter * (count - 1)) / count, self.height)


def flow(
    style: Style, column: Area, weights: Mapping[str, float], length: float, has_footnotes: bool = False
) -> str:
    """Returns the markup of blocks that are together about `length` points high.

    `weights` says how often each kind of block is chosen. Its keys are those of `_block_makers`.
    """
    makers = _block_makers(style, column)
    blocks = []
    notes_due = length - 0.15 * column.height  # The length that is left when the next notes are placed.
    while length > 0:
        if has_footnotes and length < notes_due:
            blocks.append(footnotes(style, column.width))
            length -= blocks[-1].height
            notes_due -= 1.15 * column.height
        make_block = makers[style.chance.pick(weights)]
        blocks.append(make_block())
        length -= blocks[-1].height
    return join_blocks(blocks).markup


def _block_makers(style: Style, column: Area) -> dict[str, Callable[[], Block]]:
    width, height = column
    max_table_height = 0.82 * height

    def pair() -> Block:
        if width > 340:
            return _side_by_side(style, width, max_table_height / 2)
        return figure(style, width, 0.4 * height)

    return {
        "paragraph": lambda: prose.paragraph(style, width),
        "maths": lambda: prose.mathematical_paragraph(style, width),
        "heading": lambda: prose.heading(style, width),
        "bullets": lambda: prose.bullets(style, width),
        "quotation": lambda: prose.quotation(style, width),
        "sections": lambda: prose.short_sections(style, width),
        "lines": lambda: aligned_text.short_lines(style, width),
        "side_heading": lambda: _side_heading(style, width),
        "boxed": lambda: prose.boxed_text(style, width),
        "listing": lambda: listing(style, width),
        "addresses": lambda: aligned_text.addresses(style, width),
        "blanks": lambda: aligned_text.blanks_to_fill(style, width),
        "references": lambda: aligned_text.references(style, width),
        "contents": lambda: aligned_text.table_of_contents(style, width),
        "signature": lambda: signature(style, width),
        "table": lambda: table(style, width, max_table_height),
        "form": lambda: uncaptioned_table(style, width, max_table_height, is_form=True),
        "figure": lambda: figure(style, width, 0.7 * height),
        "pair": pair,
        "stack": lambda: _stacked_tables(style, width, max_table_height),
        "derivation": lambda: _derivation(style, width),
    }


def _side_by_side(style: Style, width: float, max_height: float) -> Block:
    """Returns two tables, figures or paragraphs next to each other."""
    half_width = width / 2 - 8
    makers = [
        lambda: table(style, half_width, max_height),
        lambda: figure(style, half_width, max_height),
        lambda: prose.paragraph(style, half_width),
    ]
    first, second = (make() for make in style.chance.choices(makers, [2, 3, 1.5], k=2))
    markup = f"#grid(columns: (1fr, 1fr), gutter: 16pt, [{first.markup}], [{second.markup}])"
    return Block(markup, max(first.height, second.height))


def _side_heading(style: Style, width: float) -> Block:
    """Returns paragraphs with their heading beside them, or above them if the column is narrow."""
    if width < 36 * style.font_size:
        return join_blocks([prose.heading(style, width), prose.paragraph(style, width)])
    title = prose.heading(style, 0.27 * width, level=2)
    body = join_blocks([prose.paragraph(style, 0.7 * width) for _ in range(style.chance.randint(1, 3))])
    markup = f"#grid(columns: (27%, 1fr), gutter: 1.5em, [{title.markup}], [{body.markup}])"
    return Block(markup, body.height)


def _stacked_tables(style: Style, width: float, max_height: float) -> Block:
    """Returns two to four tables that look alike, with next to nothing between them."""
    chance = style.chance
    state = chance.getstate()
    blocks = []
    for remaining in range(chance.randint(2, 4), 0, -1):
        # Repeating the same random draws gives each table the same look.
        chance.setstate(state)
        blocks.append(uncaptioned_table(style, width, max_height / (2 + remaining / 2)))
        words = style.words.phrase(1, 2 * remaining)
        titles = [
            labelled_text("section_header", f"#strong[{words}]"),
            labelled_text("text", f"{words}:"),
            "",
        ]
        title = chance.choice(titles)
        blocks.append(Block(f"#block(spacing: 0.8em)[{title} ]", style.line_height))
    return join_blocks(blocks)


def _connective(style: Style, width: float) -> Block:
    """Returns the few words that lead from one formula to the next."""
    chance = style.chance
    words = style.words.phrase(1, 3).lower()
    if style.words.script == "latin":
        words = chance.choice(["where", "and", "with", "so that", "Then", "Hence,", "Therefore, we obtain"])
    if chance.happens(0.5):
        rest = prose.running_text(style, width, chance.log_uniform(0.3, 3), formula_probability=0.7)
        words += f" {inline_formula(chance)} {rest}"
    return Block(labelled_text("text", words), 2 * style.line_height)


def _derivation(style: Style, width: float) -> Block:
    """Returns short paragraphs and displayed formulas in turn, with a few of them left out."""
    chance = style.chance
    blocks: list[Block] = []
    for _ in range(chance.randint(1, 3)):
        text = prose.paragraph(style, width, formula_probability=0.6, max_lines=2.5)
        if blocks and chance.happens(0.45):
            text = _connective(style, width)
        formula = displayed_formula(style, width)
        blocks += [block for block in (text, formula) if not chance.happens(0.15)]
    return join_blocks(blocks)
