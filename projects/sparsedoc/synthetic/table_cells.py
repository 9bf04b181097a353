"""What tables say: numbers, descriptions, ticks and the cells of forms.

Each kind of content is a function of the style, the width that is available in letters, and the rough
number of lines that the table should have.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from sparsedoc.synthetic.style import Style

TextSource = Callable[[], str]


@dataclass
class Cells:
    """The content of a table, before it is given rules, fills and a size."""

    rows: list[list[str]]  # Each cell is Typst code, and may span several columns.
    widths: list[float]  # What each column needs, in letters.
    alignments: list[str]  # One for each column.
    header_rows: int = 1
    total_rows: list[int] = field(default_factory=list)  # The rows that sum up those above them.
    lines_per_row: float = 1.0


def spanning_cell(text: str, columns: int, alignment: str = "center") -> str:
    """Returns the code of a cell that spans this many columns."""
    return f"table.cell(colspan: {columns}, align: {alignment})[{text}]"


def plain_cells(texts: list[str]) -> list[str]:
    """Returns the code of a row that has one cell for each text."""
    return [f"[{text}]" for text in texts]


def numbers(style: Style, letters: float, lines: int, column_range: tuple[float, float] = (1.6, 15)) -> Cells:
    """Returns labels down the side and columns of numbers, as in accounts or a paper's results.

    The number of columns of values is drawn from `column_range`, and is lowered if they would not fit.
    """
    chance = style.chance
    label_width = chance.log_uniform(4, max(5, 0.45 * letters))
    sources, widths = _value_columns(style, letters, label_width, column_range)
    header = _header_of_numbers(style, widths)
    label_alignment = chance.pick({"start": 4, "center": 1})
    value_alignment = chance.pick({"right": 5, "center": 4, "left": 1})
    cells = Cells(header, widths, [label_alignment] + [value_alignment] * len(sources), len(header))
    _add_rows_of_numbers(style, cells, sources, lines)
    return cells


def _value_columns(
    style: Style, letters: float, label_width: float, column_range: tuple[float, float]
) -> tuple[list[TextSource], list[float]]:
    """Returns a source for each column of values that fits, and the widths of all the columns."""
    chance = style.chance
    words = style.words

    def short_word() -> str:
        return words.phrase_within(chance.randint(3, 9))

    shared_source = words.number_source() if chance.happens(0.6) else None
    sources: list[TextSource] = []
    widths = [label_width]
    for _ in range(int(chance.log_uniform(*column_range))):
        if shared_source is not None:
            source = shared_source
        elif chance.happens(0.85):
            source = words.number_source()
        else:
            source = short_word
        longest_sample = max(len(source()) for _ in range(12))
        width = max(4, longest_sample) + 1
        if sources and sum(widths) + width + 2 * len(widths) > letters:
            break
        sources.append(source)
        widths.append(width)
    return sources, widths


def _header_of_numbers(style: Style, widths: list[float]) -> list[list[str]]:
    """Returns a row of column titles, sometimes under a row of titles for groups of columns."""
    chance = style.chance
    words = style.words
    label_width, *value_widths = widths
    count = len(value_widths)
    has_years = chance.happens(0.3)
    last_year = chance.randint(1990, 2025)
    title_lines = chance.pick({1: 6, 2: 2, 3: 1})
    if has_years:
        titles = [str(last_year - index) for index in range(count)]
    else:
        titles = [words.phrase_within(width - 1) for width in value_widths]
    for index, width in enumerate(value_widths):
        for _ in range(title_lines - 1):
            titles[index] += f" \\ {words.phrase_within(width - 2)}"
    corner = words.phrase_within(0.6 * label_width) if chance.happens(0.6) else ""
    rows = [plain_cells([corner, *titles])]

    if count > 1 and chance.happens(0.35):
        span = chance.choice([size for size in range(2, count + 1) if count % size == 0])
        groups = [spanning_cell(words.phrase_within(4 * span), span) for _ in range(count // span)]
        rows.insert(0, ["[]", *groups])
    return rows


def _add_rows_of_numbers(style: Style, cells: Cells, sources: list[TextSource], count: int) -> None:
    """Adds the body: rows of values, with some section titles, totals and repeated headers."""
    chance = style.chance
    words = style.words
    label_width = cells.widths[0]
    columns = len(cells.widths)
    section_probability = chance.choice([0, 0, 0.15])
    empty_probability = chance.choice([0, 0, 0, 0.1, 0.5])
    indent = "#h(1em)" if section_probability else ""
    has_leaders = label_width > 18 and chance.happens(0.15)
    leader = " #box(width: 1fr, repeat(gap: 0.2em)[.])" if has_leaders else ""
    currency = "\\$ " if chance.happens(0.1) else ""
    has_panels = count > 8 and chance.happens(0.12)
    rows_per_panel = count // chance.randint(2, 3) if has_panels else count

    for index in range(count):
        is_last = index == count - 1
        if index % rows_per_panel == 0 and 0 < index < count - 2:
            panel_title = f"#v(0.6em) {words.phrase_within(label_width + 8)}"
            cells.rows.append([spanning_cell(panel_title, columns)])
            cells.rows.append(cells.rows[cells.header_rows - 1])
        if not is_last and chance.happens(section_probability):
            section_title = f"#v({chance.choice([0, 0.6])}em) #strong[{words.phrase_within(label_width)}]"
            cells.rows.append([spanning_cell(section_title, columns, "start")])
            continue
        values = ["" if chance.happens(empty_probability) else currency + source() for source in sources]
        label = words.phrase_within(label_width * chance.uniform(0.35, 1))
        texts = [f"{indent} {label}{leader}", *values]
        if index > 1 and chance.happens(0.35 if is_last else section_probability):
            cells.total_rows.append(len(cells.rows))
            texts = [f"#strong[{text}]" for text in texts]
        cells.rows.append(plain_cells(texts))


def label_value_pairs(style: Style, letters: float, lines: int) -> Cells:
    """Returns rows of a label and one value, sometimes with no header."""
    chance = style.chance
    words = style.words
    label_width = chance.uniform(0.3, 0.7) * min(letters, 90)

    def short_phrase() -> str:
        return words.phrase_within(chance.uniform(0.15, 0.4) * label_width)

    next_value = words.number_source() if chance.happens(0.6) else short_phrase
    rows = []
    if chance.happens(0.7):
        rows.append(plain_cells([words.phrase_within(0.4 * label_width), words.phrase_within(7)]))
    header_rows = len(rows)
    for _ in range(max(3, lines // 2)):
        label = words.phrase_within(label_width * chance.uniform(0.3, 1))
        rows.append(plain_cells([label, next_value()]))
    alignments = ["start", chance.choice(["right", "center", "start"])]
    return Cells(rows, [label_width, max(12, 0.4 * label_width)], alignments, header_rows)


def descriptions(style: Style, letters: float, lines: int) -> Cells:
    """Returns words in every column, wrapping over several lines."""
    chance = style.chance
    words = style.words
    max_columns = max(2, min(7, int(letters / 16)))
    shares = [chance.log_uniform(1, 4) for _ in range(chance.randint(2, max_columns))]
    widths = [max(9, (letters - 3 * len(shares)) * share / sum(shares)) for share in shares]
    max_cell_lines = chance.log_uniform(0.6, max(4, lines / 3) if style.options.layout else 4)
    empty_probability = chance.choice([0, 0, 0.2])
    text_lengths = []
    for width in widths:
        wraps = width == max(widths) or chance.happens(0.3)
        text_lengths.append(width * (max_cell_lines if wraps else 0.7))

    lines_per_row = max(1, 0.8 * max_cell_lines)
    rows = [plain_cells([words.phrase_within(min(14, 0.7 * width)) for width in widths])]
    for _ in range(max(2, round(lines / lines_per_row))):
        first, *others = [words.phrase_within(length * chance.uniform(0.4, 1)) for length in text_lengths]
        others = ["" if chance.happens(empty_probability) else text for text in others]
        rows.append(plain_cells([first, *others]))
    alignment = chance.pick({"start": 4, "center": 1})
    return Cells(rows, widths, [alignment] * len(widths), lines_per_row=lines_per_row)


def ticks(style: Style, letters: float, lines: int) -> Cells:
    """Returns ticks or single digits, as in a comparison of features or a confusion matrix."""
    chance = style.chance
    signs = chance.choice([["✓", "", "×"], ["Yes", "No"], list("0001234567"), ["•", ""]])
    max_columns = max(2, min(12, int(letters / 8) - 2))
    columns = chance.randint(2, max_columns)
    titles = [style.words.phrase_within(4) for _ in range(columns)]
    rows = [plain_cells(["", *titles])]
    for _ in range(lines):
        label = style.words.phrase_within(chance.randint(5, 14))
        values = [chance.choice(signs) for _ in range(columns)]
        rows.append(plain_cells([label, *values]))
    return Cells(rows, [14.0] + [5.0] * columns, ["start"] + ["center"] * columns)


def form(style: Style, letters: float, lines: int) -> Cells:
    """Returns cells of uneven spans, many of them empty. They need a full grid of rules."""
    chance = style.chance
    columns = chance.randint(3, 8)
    filled_probability = chance.choice([0, 0.5, 0.9])
    rows: list[list[str]] = []
    while len(rows) < max(2, lines // 2):
        fewest_cuts = 0 if len(rows) > 1 else 1
        cuts = sorted(chance.sample(range(1, columns), chance.randint(fewest_cuts, columns - 1)))
        spans = [end - start for start, end in pairwise([0, *cuts, columns])]
        # The first row with these spans has labels, and any further ones are there to be filled in.
        for repeat in range(chance.pick({1: 5, 3: 1, 6: 1})):
            space_below = chance.pick({0.2: 5, 1: 3, 4: 0.7}) if repeat == 0 else 1
            row = []
            for position, span in enumerate(spans):
                is_label = repeat == 0 and position % 2 == 0
                text = ""
                if is_label or chance.happens(filled_probability):
                    length = chance.uniform(0.3, 0.8) * letters * span / columns
                    text = style.words.phrase_within(min(30, length))
                row.append(spanning_cell(f"{text}#v({space_below}em)", span, "start"))
            rows.append(row)
    return Cells(rows, [letters / columns] * columns, ["start"] * columns, header_rows=0, lines_per_row=1.8)


def with_title_row(style: Style, cells: Cells) -> Cells:
    """Returns the cells under a title that is their first row, and so is part of the table."""
    text = style.words.phrase_within(style.chance.uniform(0.3, 0.9) * sum(cells.widths))
    title = spanning_cell(text, len(cells.widths), style.chance.choice(["center", "start"]))
    return replace(
        cells,
        rows=[[title], *cells.rows],
        header_rows=cells.header_rows + 1,
        total_rows=[row + 1 for row in cells.total_rows],
    )
