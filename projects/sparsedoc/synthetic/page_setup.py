"""The source that comes before a document's content: text settings, paper, margins, header and footer."""

from typing import NamedTuple

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.markup import labelled_text, rgb
from sparsedoc.synthetic.running_heads import footer, header
from sparsedoc.synthetic.style import Style

# `fit` shrinks its body if that is wider or higher than the given size.
_PRELUDE = """
#let fit(body, width, height: 1000pt) = context {
  let size = measure(body)
  let factor = calc.min(1, width / size.width, height / size.height)
  scale(factor * 100%, reflow: true, block(width: size.width, height: size.height, body))
}
"""
# The numbers are weights: they say how often each size is chosen.
UPRIGHT_PAPER_SIZES = {Area(612, 792): 5, Area(595, 842): 6, Area(480, 700): 0.8, Area(612, 1008): 0.2}
LANDSCAPE_PAPER_SIZES = {Area(842, 595): 0.7, Area(792, 612): 0.5}
PAPER_SIZES = UPRIGHT_PAPER_SIZES | LANDSCAPE_PAPER_SIZES


class PageGeometry(NamedTuple):
    """The size of a page and of its margins, in points."""

    paper: Area
    margin_x: float  # At the left and at the right.
    margin_y: float  # At the top and at the bottom.

    @classmethod
    def choose(cls, chance: Chance, paper: Area, max_margin_share: float = 0.14) -> "PageGeometry":
        """Returns the paper with random margins, which now and then are very narrow."""
        if chance.happens(0.07):
            return cls(paper, chance.uniform(4, 25), chance.uniform(4, 40))
        margin_x = paper.width * chance.uniform(0.055, max_margin_share)
        margin_y = paper.height * chance.uniform(0.06, 0.13)
        return cls(paper, margin_x, margin_y)

    @property
    def body(self) -> Area:
        """The space within the margins."""
        return Area(self.paper.width - 2 * self.margin_x, self.paper.height - 2 * self.margin_y)


def preamble(style: Style) -> str:
    """Returns the start of every document: the `fit` function, the paper's colour and the text settings."""
    chance = style.chance
    if style.is_dark:
        paper = chance.colour((0.05, 0.2), style.hue)
    elif chance.happens(0.07):
        paper = chance.colour((0.9, 0.97), style.hue, style.is_grey)
    else:
        paper = "#ffffff"
    return f"{_PRELUDE}{_text_settings(style)}#set page(fill: {rgb(paper)})\n"


def _text_settings(style: Style) -> str:
    chance = style.chance
    direction = "rtl" if style.words.is_right_to_left else "ltr"
    ink = style.ink if style.is_dark or chance.happens(0.8) else chance.colour((0.1, 0.35), grey=True)
    # Paragraphs are set apart by an indent, by space or by both.
    separation = chance.pick({"indent": 3.3, "space": 5.5, "both": 1.2})
    indent = 0 if separation == "space" else chance.log_uniform(1, 3.2)
    spacing = style.leading if separation == "indent" else style.leading + chance.uniform(0.35, 1.3)
    justify = chance.pick({"true": 3, "false": 2})
    fonts = f'("{style.font}", "DejaVu Sans", "IPAexGothic")'
    stretch = chance.pick({100: 3, 75: 1})  # Only a family that has a narrow font takes notice.
    return (
        f"#set text(stretch: {stretch}%)\n"
        f"#set text(font: {fonts}, size: {style.font_size:.1f}pt, fill: {rgb(ink)}, dir: {direction})\n"
        f'#set par(justify: {justify}, linebreaks: "simple", leading: {style.leading:.2f}em, '
        f"spacing: {spacing:.2f}em, first-line-indent: {indent:.1f}em)\n"
        f"#set block(spacing: {max(1.1, style.leading):.2f}em)\n"
    )


def page_size(page: PageGeometry) -> str:
    """Returns the markup that sets the size of the paper and its margins."""
    margin = f"(x: {page.margin_x:.0f}pt, y: {page.margin_y:.0f}pt)"
    return f"#set page(width: {page.paper.width}pt, height: {page.paper.height}pt, margin: {margin})\n"


def page_columns(count: int, gutter: float) -> str:
    """Returns the markup that divides each page into columns with `gutter` points between them."""
    return f"#set columns(gutter: {gutter:.0f}pt)\n#set page(columns: {count})\n"


def header_and_footer(style: Style, page: PageGeometry, logo_probability: float) -> str:
    """Returns the markup that gives most pages a header and a footer, if the margins have room."""
    chance = style.chance
    markup = ""
    if page.margin_y > 45 and chance.happens(0.65):
        markup += f"#set page({header(style, page.body.width, page.margin_y, logo_probability)})\n"
    if page.margin_y > 30 and chance.happens(0.8):
        markup += f"#set page({footer(style, page.body.width, page.margin_y)})\n"
    return markup


def turned_margin_text(style: Style, page: PageGeometry) -> str:
    """Returns the markup that runs text up or down a side margin: a stamp, a running title or a tab."""
    chance = style.chance
    words = style.words
    size = min(0.45 * page.margin_x, chance.log_uniform(7, 20))
    max_letters = page.body.height / size
    kind = chance.pick({"stamp": 2, "title": 2, "tab": 1.5})
    if kind == "stamp":
        number = f"{chance.randint(1000, 2999)}.{chance.randint(10000, 99999)}"
        archive = words.phrase_within(0.3 * max_letters)
        line = f"{archive} {number} #h(1em) {words.phrase_within(0.4 * max_letters)}"
        code = f"text(size: {size:.1f}pt, fill: {rgb(chance.choice([style.ink, '#808080']))})[{line}]"
    elif kind == "title":
        line = words.phrase_within(chance.uniform(0.3, 0.9) * max_letters).upper()
        code = f'text(size: {size:.1f}pt, weight: "bold", fill: {rgb(style.accent())})[{line}]'
    else:
        line = words.phrase_within(chance.uniform(0.2, 0.5) * max_letters)
        text = f"text(size: {size:.1f}pt, fill: {rgb(style.ink_on_accent)})[{line}]"
        code = f"box(fill: {rgb(style.accent())}, inset: (x: {size:.0f}pt, y: {0.45 * size:.1f}pt), {text})"
    label = labelled_text("page_header", f"#{code}")
    turned = f"rotate({chance.choice([-90, -90, 90])}deg, reflow: true)[{label}]"
    height = chance.choice(["top", "horizon", "horizon", "bottom"])
    margin = (
        f"block(width: {page.margin_x:.0f}pt, height: 100%, inset: (y: {page.margin_y:.0f}pt), "
        f"align(center + {height}, {turned}))"
    )
    return f"#set page(foreground: place(top + {chance.choice(['left', 'left', 'right'])}, {margin}))\n"


def coloured_edge(style: Style, page: PageGeometry) -> str:
    """Returns the markup that puts a strip of colour along one edge of each page."""
    chance = style.chance
    thickness = chance.uniform(0.2, 0.7)
    length = chance.choice([100, 100, chance.randint(10, 60)])
    upright = f"width: {page.margin_x * thickness:.0f}pt, height: {length}%"
    height = 0.3 * page.margin_y * thickness
    height = min(height, 5)  # A logo in the header can be as little as 6 points from the top.
    lying = f"height: {height:.0f}pt, width: {length}%"
    side, size = chance.choice([("left", upright), ("right", upright), ("left", lying)])
    end = chance.choice(["top", "bottom"])
    return f"#set page(background: place({end} + {side}, rect({size}, fill: {rgb(style.accent())})))\n"
