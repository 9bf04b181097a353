"""What tables say: statements of figures, results, descriptions and forms."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from sparsedoc.synthetic.style import Style


@dataclass
class Cells:
    rows: list[list[str]]  # of Typst cells; one may span several columns
    widths: list[float]  # each column's need, in letters
    aligns: list[str]
    header_rows: int = 1
    totals: list[int] = field(default_factory=list)  # rows that sum up those above
    lines_per_row: float = 1.0


def _spanning(text: str, columns: int, side: str = "center") -> str:
    return f"table.cell(colspan: {columns}, align: {side})[{text}]"


def figures(style: Style, letters: float, count: int) -> Cells:
    """Labels down the side, and numbers."""
    chance, words = style.chance, style.words
    label, shared = chance.skewed(4, max(5, 0.45 * letters)), words.numbers() if chance.happens(0.6) else None
    sources: list[Callable[[], str]] = []
    widths = [label]
    for _ in range(int(chance.skewed(1.6, 15))):
        source = shared or (
            words.numbers() if chance.happens(0.85) else lambda: words.fitting(chance.randint(3, 9))
        )
        need = max(4, *(len(source()) for _ in range(12))) + 1
        if sources and sum(widths) + need + 2 * len(widths) > letters:
            break
        sources.append(source)
        widths.append(need)
    is_dated, year, depth = chance.happens(0.3), chance.randint(1990, 2025), chance.pick({1: 6, 2: 2, 3: 1})
    titles = [
        str(year - index) if is_dated else words.fitting(need - 1) for index, need in enumerate(widths[1:])
    ]
    titles = [
        title + "".join(f" \\ {words.fitting(need - 2)}" for _ in range(depth - 1))
        for title, need in zip(titles, widths[1:], strict=True)
    ]
    rows = [
        [
            f"[{words.fitting(0.6 * label) if chance.happens(0.6) else ''}]",
            *(f"[{title}]" for title in titles),
        ]
    ]
    if len(sources) > 1 and chance.happens(0.35):
        span = chance.choice([size for size in range(2, len(sources) + 1) if len(sources) % size == 0])
        rows.insert(
            0, ["[]", *(_spanning(words.fitting(4 * span), span) for _ in range(len(sources) // span))]
        )
    cells = Cells(
        rows,
        widths,
        [chance.pick({"start": 4, "center": 1})]
        + [chance.pick({"right": 5, "center": 4, "left": 1})] * len(sources),
        len(rows),
    )
    sections, gaps = chance.choice([0, 0, 0.15]), chance.choice([0, 0, 0, 0.1, 0.5])
    leader = " #box(width: 1fr, repeat(gap: 0.2em)[.])" if label > 18 and chance.happens(0.15) else ""
    currency = chance.happens(0.1)
    panel = count // chance.randint(2, 3) if count > 8 and chance.happens(0.12) else count
    for index in range(count):
        if index % panel == 0 and 0 < index < count - 2:
            rows += [
                [_spanning(f"#v(0.6em) {words.fitting(label + 8)}", len(widths))],
                rows[cells.header_rows - 1],
            ]
        if index < count - 1 and chance.happens(sections):
            rows.append(
                [
                    _spanning(
                        f"#v({chance.choice([0, 0.6])}em) #strong[{words.fitting(label)}]",
                        len(widths),
                        "start",
                    )
                ]
            )
            continue
        values = [
            "" if chance.happens(gaps) else ("\\$ " if currency else "") + source() for source in sources
        ]
        row = [
            ("#h(1em)" if sections else "") + " " + words.fitting(label * chance.uniform(0.35, 1)) + leader,
            *values,
        ]
        if index > 1 and chance.happens(0.35 if index == count - 1 else sections):
            cells.totals.append(len(rows))
            row = [f"#strong[{text}]" for text in row]
        rows.append([f"[{text}]" for text in row])
    return cells


def pairs(style: Style, letters: float, count: int) -> Cells:
    """A label and one value in each row, often with no header."""
    chance, words = style.chance, style.words
    label = chance.uniform(0.3, 0.7) * min(letters, 90)
    value = (
        words.numbers() if chance.happens(0.6) else lambda: words.fitting(chance.uniform(0.15, 0.4) * label)
    )
    header = [[f"[{words.fitting(0.4 * label)}]", f"[{words.fitting(7)}]"]] if chance.happens(0.7) else []
    rows = [
        [f"[{words.fitting(label * chance.uniform(0.3, 1))}]", f"[{value()}]"]
        for _ in range(max(3, count // 2))
    ]
    aligns = ["start", chance.choice(["right", "center", "start"])]
    return Cells(header + rows, [label, max(12, 0.4 * label)], aligns, len(header))


def titled(style: Style, cells: Cells) -> Cells:
    """With a title as the first row, which makes it part of the table."""
    text = style.words.fitting(style.chance.uniform(0.3, 0.9) * sum(cells.widths))
    title = _spanning(text, len(cells.widths), style.chance.choice(["center", "start"]))
    return replace(
        cells,
        rows=[[title], *cells.rows],
        header_rows=cells.header_rows + 1,
        totals=[row + 1 for row in cells.totals],
    )


def descriptions(style: Style, letters: float, count: int) -> Cells:
    """Words in every column, wrapping over lines."""
    chance, words = style.chance, style.words
    shares = [chance.skewed(1, 4) for _ in range(chance.randint(2, max(2, min(7, int(letters / 16)))))]
    widths = [max(9, (letters - 3 * len(shares)) * share / sum(shares)) for share in shares]
    longest, gaps = chance.skewed(0.6, 4), chance.choice([0, 0, 0.2])
    lengths = [width * (longest if width == max(widths) or chance.happens(0.3) else 0.7) for width in widths]
    rows = [[f"[{words.fitting(min(14, 0.7 * width))}]" for width in widths]]
    for _ in range(max(2, round(count / max(1, 0.8 * longest)))):
        texts = [words.fitting(length * chance.uniform(0.4, 1)) for length in lengths]
        rows.append(
            ["[]" if column and chance.happens(gaps) else f"[{text}]" for column, text in enumerate(texts)]
        )
    return Cells(
        rows,
        widths,
        [chance.pick({"start": 4, "center": 1})] * len(widths),
        lines_per_row=max(1, 0.8 * longest),
    )


def marks(style: Style, letters: float, count: int) -> Cells:
    """Ticks or single digits, as in a comparison of features or a confusion matrix."""
    chance = style.chance
    signs, columns = (
        chance.choice([["✓", "", "×"], ["Yes", "No"], list("0001234567"), ["•", ""]]),
        chance.randint(2, max(2, min(12, int(letters / 8) - 2))),
    )
    rows = [["[]", *(f"[{style.words.fitting(4)}]" for _ in range(columns))]]
    rows += [
        [
            f"[{style.words.fitting(chance.randint(5, 14))}]",
            *(f"[{chance.choice(signs)}]" for _ in range(columns)),
        ]
        for _ in range(count)
    ]
    return Cells(rows, [14.0] + [5.0] * columns, ["start"] + ["center"] * columns)


def form(style: Style, letters: float, count: int) -> Cells:
    """Cells of uneven spans, many of them left empty. It needs a full grid of rules."""
    chance, columns, filled = style.chance, style.chance.randint(3, 8), style.chance.choice([0, 0.5, 0.9])
    rows: list[list[str]] = []
    while len(rows) < max(2, count // 2):
        cuts = [
            0,
            *sorted(chance.sample(range(1, columns), chance.randint(0 if len(rows) > 1 else 1, columns - 1))),
            columns,
        ]
        spans = [after - before for before, after in pairwise(cuts)]
        for repeat in range(chance.pick({1: 5, 3: 1, 6: 1})):
            space = f"#v({chance.pick({0.2: 5, 1: 3, 4: 0.7})}em)" if not repeat else "#v(1em)"
            texts = [
                style.words.fitting(min(30, chance.uniform(0.3, 0.8) * letters * span / columns))
                if (not repeat and place % 2 == 0) or chance.happens(filled)
                else ""
                for place, span in enumerate(spans)
            ]
            rows.append(
                [_spanning(text + space, span, "start") for text, span in zip(texts, spans, strict=True)]
            )
    return Cells(rows, [letters / columns] * columns, ["start"] * columns, header_rows=0, lines_per_row=1.8)
