"""The page of a publication: its size, its running heads, and what stands in its margins."""

from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style.formats import literal
from sparsedoc.synthetic.markup import labelled_text, rgb
from sparsedoc.synthetic.page_setup import PageGeometry, page_size
from sparsedoc.synthetic.running_heads import footer, header
from sparsedoc.synthetic.style import Style

LETTER = Area(612, 792)
A4 = Area(595, 842)
PAGES = 3  # How many pages a publication fills. The generator keeps no more of one document.


def page_settings(style: Style, page: PageGeometry, hyphenation_probability: float = 0.1) -> str:
    """Returns the markup that sets the page's size, the text's size and spacing, and the footnotes' rule."""
    chance = style.chance
    hyphenate = "auto" if chance.happens(hyphenation_probability) else "false"
    separator = f"line(length: {chance.pick({30: 6, 15: 1, 100: 2})}%, stroke: 0.5pt + {rgb(style.ink)})"
    return (
        f"{page_size(page)}#set text(size: {style.font_size:.1f}pt, hyphenate: {hyphenate})\n"
        f"#set par(leading: {style.leading:.2f}em, first-line-indent: 0pt, justify: false)\n"
        f"#set footnote.entry(separator: {separator}, gap: {chance.uniform(0.4, 0.8):.2f}em)\n"
        "#show footnote.entry: entry => entry.note.body\n"
    )


def running_heads(
    style: Style, page: PageGeometry, header_probability: float, logo_probability: float = 0
) -> str:
    """Returns the markup that gives nearly all publications a footer, and some a header."""
    markup = ""
    if style.chance.happens(header_probability):
        markup += f"#set page({header(style, page.body.width, page.margin_y, logo_probability)})\n"
    if style.chance.happens(0.93):
        markup += f"#set page({footer(style, page.body.width, page.margin_y)})\n"
    return markup


def page_numbers(style: Style, place: str, alignment: str, title: str = "") -> str:
    """Returns the markup that numbers the pages in their `header` or `footer`.

    A title stands close beside the number, on its inner side, and is in the same object.
    """
    chance = style.chance
    number = f"#context[#(here().page() + {int(chance.log_uniform(1, 400 if title else 40))})];"
    if title:
        number = chance.choice(["{}", "#strong[{}];"]).format(number)
        gap = chance.choice(["#h(1em);", "#h(2em);", "#h(0.6em)|#h(0.6em);"])
        name = f"#text(size: {chance.uniform(0.7, 0.95):.2f}em)[{title}];"
        number = f"{number}{gap}{name}" if alignment == "left" else f"{name}{gap}{number}"
    distance = "header-ascent" if place == "header" else "footer-descent"
    line = f"align({alignment})[{labelled_text(f'page_{place}', number)}]"
    return f"#set page({distance}: {chance.randint(20, 48)}%, {place}: {line})\n"


def titled_footer(style: Style) -> str:
    """Returns the markup of a footer that has the publication's name and the page's number in one corner."""
    chance = style.chance
    title = style.words.phrase_within(chance.uniform(12, 48)).title()
    title = chance.pick({title: 3, f"{title} {chance.randint(1995, 2026)}": 2, title.upper(): 1})
    return page_numbers(style, "footer", chance.choice(["left", "right"]), title)


def banner(style: Style, page: PageGeometry) -> str:
    """Returns the markup of a large running title, which may be on a band across the top of the page."""
    chance = style.chance
    has_band = chance.happens(0.5)
    colour = style.accent()
    title = labelled_text("page_header", style.words.title(2, 5)[:40])
    ink = style.ink_on_accent if has_band else colour
    lettering = (
        f"size: {chance.uniform(9, 15):.0f}pt, tracking: {chance.choice([0, 0, 1.2])}pt, fill: {rgb(ink)}"
    )
    band = (
        f"block(width: 100%, height: {chance.uniform(0.55, 0.8) * page.margin_y:.0f}pt, "
        f"inset: (x: {page.margin_x:.0f}pt, bottom: 9pt), fill: {rgb(colour) if has_band else 'none'}, "
        f"align(bottom + {chance.choice(['left', 'left', 'right'])}, text({lettering})[{title}]))"
    )
    return f"#set page(header: none, background: place(top, {band}))\n"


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


def line_numbers(style: Style, page: PageGeometry, columns: int) -> str:
    """Returns markup that numbers every fifth line in the gutter or margin. The numbers are no objects."""
    step = 5 * style.line_height
    x = page.paper.width / 2 - 4 if columns == 2 else page.margin_x - 28
    numbers = "".join(
        f"#place(top + left, dx: {x:.0f}pt, dy: {page.margin_y + (index - 0.2) * step:.0f}pt)[{5 * index}]"
        for index in range(1, int(page.body.height / step) + 1)
    )
    return f"#set page(background: text(size: {0.8 if columns == 2 else 1}em)[{numbers}])\n"
