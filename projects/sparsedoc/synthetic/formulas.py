"""Mathematics, within a line and displayed. A formula's box includes its number."""

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.markup import Block, labelled
from sparsedoc.synthetic.style import Style

_SYMBOLS = [*"abcdfghkmnpqrstuvwxyzABCDEFGHKLMNPQRSTUVWX", *"αβγδεθλμπρσφωΔΦΩ"]
_FUNCTIONS = ("log", "exp", "sin", "cos", "max", "min", "Pr", "det", "f", "g", "P", "E", "F", "cal(L)")
_RELATIONS = ("=", "=", "=", "=", "=", "<=", ">=", "approx", "equiv", "in", "->", ":=")
# An entry is repeated to make it more likely.
_ACCENTS = ["{}"] * 12 + ["hat({})", "bold({})", "overline({})", "tilde({})"]
_SUBSCRIPTS = ["", "", "", "_i", "_j", "_0", "_1", "_t", "_(i j)", "_(k+1)", '_"max"', '_"total"']
_SUPERSCRIPTS = [""] * 7 + ["^2", "^T", "^(-1)", "^n", "^*"]
_OPERATORS = ["+", "+", "-", "-", "dot", "times", ""]


def inline_formula(chance: Chance) -> str:
    """Returns the markup of a symbol or a short relation within a line. It is no object."""
    if chance.happens(0.6):
        return f"${_symbol(chance)}$"
    return f"${_symbol(chance)} {chance.choice(_RELATIONS)} {_sum(chance, 1)}$"


def displayed_formula(style: Style, width: float) -> Block:
    """Returns a formula on lines of its own, often with a number."""
    chance = style.chance
    source, lines = _equation(style, max_terms=2 if width < 300 else 4)
    code = f"$ {source} $"
    if chance.happens(0.25):  # Word processors set mathematics in a font like Times.
        code = (
            f'{{ show math.equation: set text(font: ("STIXGeneral", "New Computer Modern Math")); {code} }}'
        )
    number = ""
    number_width = 0.0
    if chance.happens(0.6):
        prefix = chance.choice(["", "", "", "2.", "A"])
        number = f"[({prefix}{chance.randint(1, 40)})]"
        number_width = 4 * style.font_size
    code = f"fit({code}, {width - 4 - number_width:.0f}pt)"

    left_indent = chance.randint(0, 2) * style.font_size
    alignment, indent = chance.pick({("center", 0.0): 4, ("left", left_indent): 1})
    if number:
        indented = f"pad(left: {indent:.0f}pt, {code})"
        place = chance.pick({"right": 8.6, "below": 0.7, "left": 0.7})
        if place == "below":  # As LaTeX does when the line is full.
            code = (
                f"grid(columns: 1fr, gutter: 0.7em, align({alignment}, {indented}), align(right, {number}))"
            )
        elif place == "right":
            height = "bottom" if lines > 3 and chance.happens(0.4) else "horizon"
            code = f"grid(columns: (1fr, auto), align: {alignment} + {height}, {indented}, {number})"
        else:
            code = f"grid(columns: (auto, 1fr), align: {alignment} + horizon, {number}, {indented})"
    least_gap = 0.7  # Subscripts in the line above hang into this gap.
    gap = chance.uniform(least_gap, 1.3)
    body = f"#set text(dir: ltr); #set align({alignment}); {labelled('formula', code)}"
    markup = f"#block(width: 100%, above: {gap:.1f}em, below: {gap:.1f}em)[{body}]"
    return Block(markup, (lines + 1) * style.line_height)


def _equation(style: Style, max_terms: int) -> tuple[str, int]:
    """Returns the source of an equation, and about how many lines of text it is high."""
    chance = style.chance
    left_side = _term(chance, chance.choice([0, 0, 1]))
    relation = chance.choice(_RELATIONS)
    rows = chance.randint(2, 4)
    kind = chance.pick({"plain": 14, "flat": 4, "aligned": 4.5, "cases": 1.2, "matrix": 1.2, "words": 1.2})
    if kind == "aligned":
        lines = _aligned_lines(chance, left_side, relation, max_terms)
        return " \\ ".join(lines), 2 * len(lines)
    if kind == "cases":
        cases = [f'{_sum(chance, 1)} quad &"if" {_symbol(chance)} > {_term(chance, 0)}' for _ in range(rows)]
        return f"{left_side} = cases({', '.join(cases)})", rows + 1
    if kind == "matrix":
        return f"{left_side} = {_matrix(chance, rows)}", rows + 1
    if kind == "words":
        return _equation_in_words(style), 2
    if chance.happens(0.15):
        ending = f", quad {_symbol(chance)} = 1, dots, n"
    else:
        ending = chance.choice(["", "", ",", "."])
    depth = 2 if kind == "plain" else 1
    return f"{left_side} {relation} {_sum(chance, depth, max_terms)}{ending}", 2


def _aligned_lines(chance: Chance, left_side: str, relation: str, max_terms: int) -> list[str]:
    """Returns a system of equations, or a derivation in which only the first line has a left side."""
    count = int(chance.log_uniform(2, 8))
    is_system = chance.happens(0.3)
    left_side = chance.choice([left_side, _sum(chance, 1, 2)])
    lines = []
    for index in range(count):
        if is_system:
            left_side = _term(chance, 1)
        elif index > 0:
            left_side = ""
        lines.append(f"{left_side} &{relation} {_sum(chance, chance.randint(1, 2), max_terms)}")
    return lines


def _matrix(chance: Chance, rows: int) -> str:
    columns = chance.randint(1, 5)
    is_numeric = chance.happens(0.4)
    lines = []
    for _ in range(rows):
        entries = [str(chance.randint(0, 3)) if is_numeric else _symbol(chance) for _ in range(columns)]
        lines.append(", ".join(entries))
    bracket = chance.choice("([")
    return f'mat(delim: "{bracket}", {"; ".join(lines)})'


def _equation_in_words(style: Style) -> str:
    chance = style.chance

    def quantity() -> str:
        return f'{chance.choice(["italic", "upright"])}("{style.words.phrase(1, 3)}")'

    result = quantity()
    first = quantity()
    second = quantity()
    right_side = chance.choice([f"frac({first}, {second})", f"{first} times {_symbol(chance)} + {second}"])
    return f"{result} = {right_side}"


def _symbol(chance: Chance) -> str:
    accent = chance.choice(_ACCENTS)
    base = accent.format(chance.choice(_SYMBOLS))
    return base + chance.choice(_SUBSCRIPTS) + chance.choice(_SUPERSCRIPTS)


def _term(chance: Chance, depth: int) -> str:
    """Returns a term with fractions, functions and brackets that are nested up to `depth` deep."""
    if depth <= 0 or chance.happens(0.35):
        symbol = _symbol(chance)
        number = str(chance.randint(1, 20))
        product = f"{_symbol(chance)} {_symbol(chance)}"
        return chance.choice([symbol] * 4 + [number, product])
    first = _sum(chance, depth - 1)
    second = _sum(chance, depth - 1)
    return chance.pick(
        {
            f"frac({first}, {second})": 4,
            f"{chance.choice(_FUNCTIONS)} ({first})": 4,
            f"{_symbol(chance)} ({_symbol(chance)}, {_symbol(chance)})": 3,
            f"({first})": 1.5,
            f"[{first}]^2": 0.7,
            f"{chance.choice(['sum', 'sum', 'product'])}_(i=1)^n {first}": 2,
            f"integral_0^oo {first} dif x": 0.8,
            f"sqrt({first})": 0.7,
            f"norm({first})": 0.7,
            f"e^(-{_symbol(chance)})": 0.7,
            f"frac(partial {_symbol(chance)}, partial {_symbol(chance)})": 0.6,
        }
    )


def _sum(chance: Chance, depth: int, max_terms: int = 2) -> str:
    """Returns one or more terms with operators between them."""
    source, *further_terms = [_term(chance, depth) for _ in range(chance.randint(1, max_terms))]
    for term in further_terms:
        source += f" {chance.choice(_OPERATORS)} {term}"
    return source
