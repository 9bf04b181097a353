"""Mathematics, within a line and displayed. A formula's box includes its number."""

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.style import Block, Style, labelled

_SYMBOLS = [*"abcdfghkmnpqrstuvwxyzABCDEFGHKLMNPQRSTUVWX", *"αβγδεθλμπρσφωΔΦΩ"]
_FUNCTIONS = ("log", "exp", "sin", "cos", "max", "min", "Pr", "det", "f", "g", "P", "E", "F", "cal(L)")
_RELATIONS = ("=", "=", "=", "=", "=", "<=", ">=", "approx", "equiv", "in", "->", ":=")


def _symbol(chance: Chance) -> str:
    base = chance.choice(["{}"] * 12 + ["hat({})", "bold({})", "overline({})", "tilde({})"]).format(
        chance.choice(_SYMBOLS)
    )
    below = chance.choice(
        ["", "", "", "_i", "_j", "_0", "_1", "_t", "_(i j)", "_(k+1)", '_"max"', '_"total"']
    )
    return base + below + chance.choice([""] * 7 + ["^2", "^T", "^(-1)", "^n", "^*"])


def _term(chance: Chance, depth: int) -> str:
    if depth <= 0 or chance.happens(0.35):
        return chance.choice(
            [_symbol(chance)] * 4 + [str(chance.randint(1, 20)), f"{_symbol(chance)} {_symbol(chance)}"]
        )
    first, second = _sum(chance, depth - 1), _sum(chance, depth - 1)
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


def _sum(chance: Chance, depth: int, most: int = 2) -> str:
    terms = [_term(chance, depth) for _ in range(chance.randint(1, most))]
    return terms[0] + "".join(
        f" {chance.choice(['+', '+', '-', '-', 'dot', 'times', ''])} {term}" for term in terms[1:]
    )


def inline_formula(chance: Chance) -> str:
    return (
        f"${_symbol(chance)}$"
        if chance.happens(0.6)
        else f"${_symbol(chance)} {chance.choice(_RELATIONS)} {_sum(chance, 1)}$"
    )


def _equation(style: Style, terms: int) -> tuple[str, int]:
    """Also returns about how many lines it takes."""
    chance = style.chance
    left, relation, rows = (
        _term(chance, chance.choice([0, 0, 1])),
        chance.choice(_RELATIONS),
        chance.randint(2, 4),
    )
    kind = chance.pick({"plain": 14, "flat": 4, "aligned": 4.5, "cases": 1.2, "matrix": 1.2, "words": 1.2})
    if kind == "aligned":
        rows, is_system = int(chance.skewed(2, 8)), chance.happens(0.3)
        start = chance.choice([left, _sum(chance, 1, 2)])
        lines = (
            f"{_term(chance, 1) if is_system else '' if row else start} &{relation} "
            + _sum(chance, chance.randint(1, 2), terms)
            for row in range(rows)
        )
        return " \\ ".join(lines), 2 * rows
    if kind == "cases":
        cases = ", ".join(
            f'{_sum(chance, 1)} quad &"if" {_symbol(chance)} > {_term(chance, 0)}' for _ in range(rows)
        )
        return f"{left} = cases({cases})", rows + 1
    if kind == "matrix":
        columns, numeric = chance.randint(1, 5), chance.happens(0.4)
        cells = "; ".join(
            ", ".join(str(chance.randint(0, 3)) if numeric else _symbol(chance) for _ in range(columns))
            for _ in range(rows)
        )
        return f'{left} = mat(delim: "{chance.choice("([")}", {cells})', rows + 1
    if kind == "words":
        name, over, under = (
            f'{chance.choice(["italic", "upright"])}("{style.words.phrase(1, 3)}")' for _ in range(3)
        )
        return f"{name} = " + chance.choice(
            [f"frac({over}, {under})", f"{over} times {_symbol(chance)} + {under}"]
        ), 2
    condition = (
        f", quad {_symbol(chance)} = 1, dots, n"
        if chance.happens(0.15)
        else chance.choice(["", "", ",", "."])
    )
    return f"{left} {relation} {_sum(chance, 2 if kind == 'plain' else 1, terms)}{condition}", 2


def formula(style: Style, width: float) -> Block:
    chance = style.chance
    source, lines = _equation(style, 2 if width < 300 else 4)
    shown = f"$ {source} $"
    if chance.happens(0.25):  # As word processors set it.
        shown = (
            f'{{ show math.equation: set text(font: ("STIXGeneral", "New Computer Modern Math")); {shown} }}'
        )
    number = (
        f"[({chance.choice(['', '', '', '2.', 'A'])}{chance.randint(1, 40)})]" if chance.happens(0.6) else ""
    )
    body = f"fit({shown}, {width - 4 - (4 * style.size if number else 0):.0f}pt)"
    side, indent = chance.pick({("center", 0): 4, ("left", chance.randint(0, 2) * style.size): 1})
    if number:
        cells = [f"pad(left: {indent:.0f}pt, {body})", number]
        layout = ("1fr, auto", cells) if chance.happens(0.93) else ("auto, 1fr", cells[::-1])
        body = f"grid(columns: ({layout[0]}), align: {side} + horizon, {', '.join(layout[1])})"
    gap = chance.uniform(0.4, 1.3)
    markup = (
        f"#block(width: 100%, above: {gap:.1f}em, below: {gap:.1f}em)[#set text(dir: "
        f"ltr); #set align({side}); {labelled('formula', body)}]"
    )
    return Block(markup, (lines + 1) * style.line)
