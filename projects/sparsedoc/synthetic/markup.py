"""Small pieces of Typst source that the whole generator uses.

Typst has two modes. Here "markup" is source that can stand in a document's text, and "code" is an
expression, which needs a `#` before it to stand there.
"""

from collections.abc import Iterable
from typing import NamedTuple

OBJECT_LINK_PREFIX = "object:"
TEXT_LINK_PREFIX = "text:"
FRAME_INSET = 2  # The space between an object and the frame of its link, in points.
LINE_BREAK = " \\\n"


class Block(NamedTuple):
    """A part of a document, such as a paragraph or a table with its caption."""

    markup: str
    height: float  # An estimate in points, which only decides how many blocks go into a document.


def labelled(class_name: str, code: str) -> str:
    """Returns markup that shows `code` as one object of this class.

    The object becomes a link, so that `typesetting` can read its position from the PDF.
    """
    return f'#link("{OBJECT_LINK_PREFIX}{class_name}", {_framed(code)})'


def labelled_at_edge(class_name: str, code: str) -> str:
    """Returns the markup of an object that may touch or cross the page's edge.

    There may be no paper to see around such an object, so its link also gives the paper's colour.
    """
    return f'#context link("{OBJECT_LINK_PREFIX}{class_name}" + page.fill.to-hex(), {_framed(code)})'


def labelled_text(class_name: str, markup: str) -> str:
    """Returns markup that shows running text as one object of a layout class, typeset as it would be anyway.

    The box holds the glyphs in `markup`, which may be words within a paragraph or a block, such as a grid
    of a bullet and its item. Text that breaks across columns or pages gets a box for each piece. Call this
    once for each object, and not inside a Typst function: its place in the source identifies an object.
    """
    return f'#link("{TEXT_LINK_PREFIX}{class_name}")[{markup}];'


def _framed(code: str) -> str:
    return f"block(breakable: false, inset: {FRAME_INSET}pt, {code})"


def rgb(colour: str) -> str:
    """Returns the code for a colour that is given as `#rrggbb`."""
    return f'rgb("{colour}")'


def content_arguments(markups: Iterable[str]) -> str:
    """Returns the pieces of markup as the arguments of a Typst function: `[first], [second]`."""
    return ", ".join(f"[{markup}]" for markup in markups)


def join_blocks(blocks: list[Block]) -> Block:
    """Returns one block that has these blocks one below another."""
    return Block("\n\n".join(block.markup for block in blocks), sum(block.height for block in blocks))
