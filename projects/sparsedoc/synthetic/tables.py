"""Tables as blocks of a document. A table's box leaves out its caption and notes."""

from sparsedoc.synthetic import table_cells
from sparsedoc.synthetic.captions import caption_word, with_caption
from sparsedoc.synthetic.markup import FRAME_INSET, Block, labelled
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.table_cells import Cells
from sparsedoc.synthetic.table_styles import RULINGS, TableMetrics, table_code

# The numbers are weights: they say how often each kind of content is chosen.
_CONTENTS = {
    table_cells.numbers: 13,
    table_cells.descriptions: 4.5,
    table_cells.label_value_pairs: 2,
    table_cells.ticks: 1,
    table_cells.form: 1,
}
_COLUMN_GAP = 2.5  # In letters.


def uncaptioned_table(style: Style, width: float, max_height: float = 560, is_form: bool = False) -> Block:
    """Returns a table of any content and look, which is shrunk if it would not fit."""
    chance = style.chance
    metrics = TableMetrics.choose(style)
    make_cells = table_cells.form if is_form else chance.pick(_CONTENTS)
    max_lines = max(3, min(48, max_height / metrics.row_height - 4))
    cells = make_cells(style, width / metrics.letter_width, int(chance.log_uniform(1.8, max_lines)))
    ruling = "grid" if make_cells is table_cells.form else chance.pick(RULINGS)
    if ruling in ("grid", "frame") and chance.happens(0.2):
        cells = table_cells.with_title_row(style, cells)

    room = width - 2 * FRAME_INSET
    needed_width = natural_width(cells, metrics)
    table_width = min(room, needed_width * chance.uniform(1, 1.3)) if chance.happens(0.45) else room
    spare_for_labels = 0.0
    if chance.happens(0.5):
        spare_for_labels = max(0, table_width - needed_width) / metrics.letter_width
    widths = column_widths(cells, table_width, spare_for_labels)
    code = table_code(style, cells, metrics, widths, ruling)
    markup = labelled("table", f"fit({code}, {room:.0f}pt, height: {max_height:.0f}pt)")
    return Block(markup, min(max_height, metrics.table_height(cells)))


def natural_width(cells: Cells, metrics: TableMetrics) -> float:
    """Returns the width in points that the cells need, with the usual gaps between their columns."""
    return (sum(cells.widths) + _COLUMN_GAP * len(cells.widths)) * metrics.letter_width


def column_widths(cells: Cells, table_width: float, spare_for_labels: float = 0) -> list[float]:
    """Shares a width in points among the columns. The first gets `spare_for_labels` more letters."""
    shares = [width + _COLUMN_GAP for width in cells.widths]
    shares[0] += spare_for_labels
    return [table_width * share / sum(shares) for share in shares]


def table(style: Style, width: float, max_height: float = 560) -> Block:
    """Returns a table, usually with a caption."""
    return place_table(style, width, uncaptioned_table(style, width, max_height))


def place_table(style: Style, width: float, block: Block) -> Block:
    """Aligns a table within this width, and usually gives it a caption."""
    chance = style.chance
    alignment = chance.pick({"center": 3, "start": 1})
    if chance.happens(0.3):
        return block._replace(markup=f"#align({alignment})[{block.markup}]")
    word = caption_word(style, {"Table": 6, "TABLE": 2, "Exhibit": 0.4})
    return with_caption(style, width, word, block, chance.happens(0.8), alignment)
