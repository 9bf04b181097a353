"""Brochures with banners: coloured bands that hold a title, and are neither tables nor figures."""

from sparsedoc.synthetic import page_setup
from sparsedoc.synthetic.flow import flow
from sparsedoc.synthetic.markup import Block, content_arguments, labelled_text, rgb
from sparsedoc.synthetic.page_setup import PAPER_SIZES, PageGeometry
from sparsedoc.synthetic.style import Style

# How often a section has each kind of block.
_SECTION_BLOCKS = {"paragraph": 7, "bullets": 2.5, "table": 1.3, "figure": 1, "addresses": 0.3}


def brochure(style: Style) -> str:
    """Returns a page or two with a large banner, a band over each section and often one at the foot."""
    chance = style.chance
    page = PageGeometry.choose(chance, chance.pick(PAPER_SIZES), max_margin_share=0.11)
    columns = chance.pick({1: 3, 2: 2})
    gutter = chance.uniform(14, 26)
    column = page.body.column(columns, gutter)
    colour = style.accent()
    parts = [page_setup.page_size(page), page_setup.page_columns(columns, gutter)]
    if page.margin_y > 35 and chance.happens(0.5):
        parts.append(_footer_band(style, page, colour))
    if chance.happens(0.15):
        parts.append(page_setup.turned_margin_text(style, page))
    banner = _title_banner(style, page, colour)
    parts.append(f'#place(top, float: true, scope: "parent", clearance: 1.5em)[{banner.markup}]\n')

    parts.append(_define_section_band(style, colour))
    length_left = columns * (page.body.height * chance.choice([0.8, 0.8, 1.7]) - banner.height)
    while length_left > 0:
        length = chance.uniform(60, 220)
        words = style.words.phrase_within(chance.uniform(0.3, 1) * column.width / style.font_size)
        title = labelled_text("section_header", words)
        parts.append(f"#section-band[{title}]\n\n{flow(style, column, _SECTION_BLOCKS, length)}\n\n")
        length_left -= length + 110  # The band, and what the section's last block runs over.
    return "".join(parts)


def _band_fill(style: Style, colour: str) -> str:
    if style.chance.happens(0.25):
        other = style.chance.colour((0.6, 0.8) if style.is_dark else (0.15, 0.5), grey=style.is_grey)
        return f"gradient.linear({rgb(colour)}, {rgb(other)}, space: rgb)"
    return rgb(colour)


def _title_banner(style: Style, page: PageGeometry, colour: str) -> Block:
    """Returns a band across the page's top, which may run to its edges and have a strip of links below."""
    chance = style.chance
    words = style.words
    height = chance.log_uniform(45, 0.22 * page.paper.height)
    size = min(0.38 * height, chance.uniform(18, 40))
    title = labelled_text("title", words.phrase_within(chance.uniform(0.5, 1) * page.body.width / size))
    text = f'#text(font: "{style.heading_font}", size: {size:.0f}pt, weight: 700)[{title}]'
    if height > 60 and chance.happens(0.7):
        subtitle = words.phrase_within(chance.uniform(0.3, 0.9) * page.body.width / style.font_size)
        text = f"#stack(spacing: {0.3 * size + 3:.0f}pt, [{text}], [{labelled_text('text', subtitle)}])"
    if chance.happens(0.35):
        issue = f"{words.phrase_within(8)} {chance.randint(1, 60)} \\ {chance.randint(1990, 2030)}"
        text = f"#grid(columns: (1fr, auto), [{text}], align(end)[{labelled_text('text', issue)}])"

    reaches_edges = chance.happens(0.6)
    inset = max(10, page.margin_x) if reaches_edges else 14
    radius = 0 if reaches_edges else chance.choice([0, 0, 8])
    alignment = chance.pick({"start": 3, "center": 2})
    shape = f"width: 100%, height: {height:.0f}pt, radius: {radius}pt, inset: (x: {inset:.0f}pt)"
    content = f"align({alignment} + horizon, text(fill: {rgb(style.ink_on_accent)})[{text}])"
    bands = [f"block({shape}, fill: {_band_fill(style, colour)}, {content})"]
    if not radius and chance.happens(0.35):  # The links look like a table's header row.
        count = chance.randint(3, 6)
        names = [words.phrase_within(chance.randint(5, 10)) for _ in range(count)]
        links = content_arguments(labelled_text("text", name) for name in names)
        fill = rgb(style.tint())
        bands.append(
            f"grid(columns: (1fr,) * {count}, fill: {fill}, inset: (y: 0.6em), align: center, {links})"
        )
    code = f"{{ set par(justify: false); stack({', '.join(bands)}) }}"
    if reaches_edges:
        code = f"pad(x: -{page.margin_x:.0f}pt, top: -{page.margin_y:.0f}pt, {code})"
    return Block(f"#{code}", height)


def _define_section_band(style: Style, colour: str) -> str:
    """Returns the definition of `section-band`, which gives all of a document's headings one look."""
    chance = style.chance
    if chance.happens(0.7):
        fill = _band_fill(style, colour)
        ink = style.ink_on_accent
    else:
        fill = rgb(style.tint())
        ink = style.ink
    size = chance.uniform(1, 1.6)
    text = f'text(font: "{style.heading_font}", size: {size:.1f}em, weight: 700, fill: {rgb(ink)}, title)'
    shape = (
        f"width: {chance.choice(['100%', '100%', '100%', 'auto'])}, radius: {chance.choice([0, 0, 4])}pt, "
        f"inset: (x: 0.8em, y: {chance.uniform(0.4, 1.1):.1f}em)"
    )
    aligned = f"align({chance.pick({'start': 3, 'center': 1})}, {text})"
    return f"#let section-band(title) = block(sticky: true, above: 1.5em, fill: {fill}, {shape}, {aligned})\n"


def _footer_band(style: Style, page: PageGeometry, colour: str) -> str:
    chance = style.chance
    pieces = [style.words.phrase_within(chance.randint(8, 20)) for _ in range(chance.randint(2, 3))]
    line = " #h(1fr) ".join(labelled_text("page_footer", piece) for piece in pieces)
    text = f"align(horizon, text(size: 0.85em, fill: {rgb(style.ink_on_accent)})[{line}])"
    size = f"width: 100%, height: {page.margin_y * chance.uniform(0.45, 0.8):.0f}pt"
    band = f"block({size}, fill: {rgb(colour)}, inset: (x: {page.margin_x:.0f}pt), {text})"
    return f"#set page(background: place(bottom, {band}))\n"
