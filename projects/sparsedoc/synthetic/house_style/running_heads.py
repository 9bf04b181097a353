"""The page of a publication: its size, its running heads and feet, and what stands in its margins."""

from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style.formats import literal
from sparsedoc.synthetic.logos import logo
from sparsedoc.synthetic.markup import LINE_BREAK, labelled_text, rgb
from sparsedoc.synthetic.page_setup import PageGeometry, page_size
from sparsedoc.synthetic.style import Style

LETTER = Area(612, 792)
A4 = Area(595, 842)
PAGES = 2  # How many pages a publication fills. The generator keeps no more of one document.
# How the pieces of a running line are arranged, with weights. `joined` is the number beside the title.
HEADERS = {"": 4, "title": 3, "two_titles": 2, "apart": 2, "joined": 1.5, "number": 1, "stacked": 1.2}
FOOTERS = {"": 0.7, "number": 6, "joined": 4, "apart": 2.5, "three": 1, "stacked": 0.5}


def page_settings(style: Style, page: PageGeometry) -> str:
    """Returns the markup that sets the page's size, and the text's size and spacing."""
    chance = style.chance
    separator = chance.pick({"line(length: 30%, stroke: 0.5pt)": 6, "line(length: 100%, stroke: 0.5pt)": 2})
    return (
        f"{page_size(page)}#set text(size: {style.font_size:.1f}pt)\n"
        f"#set par(leading: {style.leading:.2f}em, first-line-indent: 0pt, justify: false)\n"
        f"#set footnote.entry(separator: {separator}, gap: {chance.uniform(0.4, 0.8):.2f}em)\n"
        "#show footnote.entry: entry => entry.note.body\n"
    )


def page_number(style: Style) -> str:
    """Returns the markup of the page's number, as a publication might write it."""
    chance = style.chance
    offset = int(chance.log_uniform(1, 400))
    number = f"#context[#(here().page() + {offset})];"
    templates = {
        "{}": 14,
        "#strong[{}];": 3,
        "– {} –": 1.5,
        "Page {}": 1,
        f"Page {{}} of {offset + chance.randint(5, 60)}": 2,
        f"{chance.choice('AF2357')}-{{}}": 1,
    }
    return chance.pick(templates).format(number)


def running_head(style: Style, arrangement: str, logo_height: float = 0) -> str:
    """Returns the markup that gives each page a header. `arrangement` is a key of `HEADERS`."""
    line = _running_line(style, "page_header", arrangement)
    if logo_height:
        line = f"#grid(columns: (auto, 1fr), gutter: 2em, [{logo(style, logo_height).markup}], [{line}])"
    if not line:
        return ""
    ascent = 20 if logo_height else style.chance.randint(20, 45)
    return f"#set page(header-ascent: {ascent}%, header: {_ruled(style, 'bottom', line)})\n"


def running_foot(style: Style, arrangement: str) -> str:
    """Returns the markup that gives each page a footer. `arrangement` is a key of `FOOTERS`."""
    line = _running_line(style, "page_footer", arrangement)
    if not line:
        return ""
    return (
        f"#set page(footer-descent: {style.chance.randint(20, 50)}%, footer: {_ruled(style, 'top', line)})\n"
    )


def _ruled(style: Style, side: str, line: str) -> str:
    chance = style.chance
    colour = rgb(chance.pick({style.ink: 5, style.accent(): 1.5, "#777777": 1}))
    rule = f"{chance.log_uniform(0.3, 1.3):.1f}pt + {colour}" if chance.happens(0.22) else "none"
    size = min(11, max(6, style.font_size * chance.uniform(0.7, 1.05)))
    font = chance.choice([style.font, style.heading_font])
    fonts = f'("{font}", "DejaVu Sans", "IPAexGothic")'
    text = f"text(font: {fonts}, size: {size:.1f}pt, fill: {colour})[#set par(leading: 0.5em)\n{line}]"
    return f"block(width: 100%, inset: ({side}: 4pt), stroke: ({side}: {rule}), {text})"


def _running_line(style: Style, class_name: str, arrangement: str) -> str:
    """Returns pieces that are far apart as an object each, and those that are close as one."""
    if not arrangement:
        return ""
    chance = style.chance
    number = page_number(style)
    title = _running_title(style)
    other = _running_title(style)
    gap = chance.choice(["#h(1em);", "#h(2em);", " | ", "#h(0.8em)|#h(0.8em);", " • "])
    pieces = {
        "number": [number],
        "title": [title],
        "joined": [f"{title}{gap}{number}"],
        "stacked": [f"{title}{LINE_BREAK}{chance.choice([other, other, number])}"],
        "two_titles": [title, other],
        "apart": [title, number],
        "three": [title, number, other],
    }[arrangement]
    # Facing pages mirror each other.
    mirrored = [f"{number}{gap}{other}"] if arrangement == "joined" else pieces[::-1]
    is_centred = len(pieces) == 1 and chance.happens(0.65 if arrangement == "number" else 0.2)
    odd = _spread(class_name, pieces, "center" if is_centred else "right")
    even = _spread(class_name, mirrored, "center" if is_centred else "left")
    return chance.pick({odd: 3, even: 1, f"#context if calc.odd(here().page()) [{odd}] else [{even}]": 4})


def _running_title(style: Style) -> str:
    chance = style.chance
    title = style.words.phrase_within(chance.uniform(10, 36))
    title = chance.choice([title, title.title(), title.title(), title.upper()])
    endings = {"": 5, f" {chance.randint(1995, 2026)}": 2, f" Rev. {chance.randint(1, 9)}": 0.6}
    return chance.pick({"{}": 6, "#emph[{}];": 1, "#strong[{}];": 1}).format(title + chance.pick(endings))


def _spread(class_name: str, pieces: list[str], alignment: str) -> str:
    line = "#h(1fr)".join(labelled_text(class_name, piece) for piece in pieces)
    return f"#align({alignment})[{line}]"


def side_tab(style: Style, page: PageGeometry, is_stamp: bool = False) -> str:
    """Returns the markup that runs a title along a side margin, or a preprint archive's stamp."""
    chance = style.chance
    if is_stamp:
        code = f"{style.words.phrase(1)}:{chance.randint(1000, 2612)}.{chance.randint(1000, 99999)}v1"
        text = literal(f"{code}  [{style.words.phrase_within(9)}]  {chance.randint(1, 28)} May 2011")
        size = chance.uniform(15, 20)
        ink = "#808080"
        fill = "none"
    else:
        text = style.words.phrase_within(chance.uniform(10, 40)).upper()
        size = chance.uniform(6, 10)
        ink, fill = chance.choice([(style.ink_on_accent, rgb(style.accent())), (style.ink, "none")])
    label = f"text(size: {size:.1f}pt, fill: {rgb(ink)})[{labelled_text('page_header', text)}]"
    angle = -90 if is_stamp else chance.choice([-90, 90])
    tab = f"rotate({angle}deg, reflow: true, box(fill: {fill}, inset: (x: 14pt, y: 6pt), {label}))"
    side = "left" if is_stamp else chance.choice(["left", "right"])
    inward = min(14, 0.15 * page.margin_x) * (1 if side == "left" else -1)
    position = (
        f"{side} + horizon, dx: {inward:.0f}pt, dy: {chance.uniform(-0.2, 0.1) * page.body.height:.0f}pt"
    )
    condition = "here().page() == 1" if is_stamp else "true"
    return f"#set page(foreground: context if {condition} {{ place({position}, {tab}) }})\n"
