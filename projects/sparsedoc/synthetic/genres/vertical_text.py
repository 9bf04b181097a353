"""Text that runs up or down the page: Chinese and Japanese columns, and turned text in a margin."""

from sparsedoc.synthetic import page_setup
from sparsedoc.synthetic.figures import figure, uncaptioned_figure
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.genres.everyday import columns_of_blocks
from sparsedoc.synthetic.markup import Block, labelled_text, rgb
from sparsedoc.synthetic.page_setup import PAPER_SIZES, UPRIGHT_PAPER_SIZES, PageGeometry
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.tables import table, uncaptioned_table

_KANA = "のにはをたがでてとしれさあるいうかなもこすまらりん"
_INDENT = "\u3000"
_FULL_WIDTH_COMMA = "\uff0c"
_IDEOGRAPHIC_COMMA = "\u3001"


def document_with_margin_text(style: Style) -> str:
    """Returns a paper or a report that has turned text in a side margin."""
    chance = style.chance
    paper = chance.pick(UPRIGHT_PAPER_SIZES)
    page = PageGeometry(
        paper, paper.width * chance.uniform(0.08, 0.14), paper.height * chance.uniform(0.06, 0.12)
    )
    return (
        page_setup.page_size(page)
        + page_setup.header_and_footer(style, page, logo_probability=0.1)
        + page_setup.turned_margin_text(style, page)
        + columns_of_blocks(style, chance.choice(["paper", "report"]), page.body)
    )


def vertical_page(style: Style) -> str:
    """Returns a page of lines that run downwards and follow each other from right to left.

    They stand in one to four tiers, as in a book or a magazine. Some tiers also have a table or a figure.
    """
    chance = style.chance
    page = PageGeometry.choose(chance, chance.pick(PAPER_SIZES))
    writer = _VerticalWriter(style)
    tier_count = chance.pick({1: 3, 2: 3, 3: 2, 4: 1.5})
    gap = chance.uniform(1.5, 3) * writer.font_size
    tier = Area(page.body.width, (page.body.height - gap * (tier_count - 1)) / tier_count)
    has_rules = chance.happens(0.35)
    parts = [page_setup.page_size(page), page_setup.header_and_footer(style, page, logo_probability=0.1)]
    for index in range(tier_count):
        top = index * (tier.height + gap)
        if has_rules and index > 0:
            rule = f"line(length: 100%, stroke: 0.5pt + {rgb(style.ink)})"
            parts.append(f"#place(top + left, dy: {top - gap / 2:.1f}pt, {rule})\n")
        text_width = tier.width
        illustration = ""
        if chance.happens(0.25):
            width = tier.width * chance.uniform(0.4, 0.6)
            block = _illustration(style, Area(width, tier.height))
            illustration = f"#place(top + left, dy: {top:.1f}pt, block(width: {width:.0f}pt)[{block.markup}])"
            text_width -= width + gap
        has_title = chance.happens(0.6 if index == 0 else 0.15)
        lines = writer.tier(Area(text_width, tier.height), has_title)
        parts.append(f"#place(top + right, dy: {top:.1f}pt, {lines})\n{illustration}\n")
    return "".join(parts)


def _illustration(style: Style, area: Area) -> Block:
    """Returns a table or a figure that fits into the area, with a caption if there is room for one."""
    height_with_caption = area.height - 10 * style.line_height
    if height_with_caption > 110:
        return style.chance.choice([table, figure])(style, area.width, height_with_caption)
    return style.chance.choice([uncaptioned_table, uncaptioned_figure])(style, area.width, area.height - 6)


class _VerticalWriter:
    """Sets vertical lines. Typst has no vertical mode, so each character is a horizontal line of its own."""

    def __init__(self, style: Style) -> None:
        chance = style.chance
        self.style = style
        self.font_size = chance.uniform(9.5, 14)
        self.line_gap = self.font_size * chance.uniform(0.5, 1.1)
        self.kana_share = chance.choice([0, 0.5, 0.5])
        self.is_ruled = chance.happens(0.12)  # Woodblock prints and letter paper have rules between lines.

    def tier(self, area: Area, has_title: bool) -> str:
        """Returns the code of as many lines as fit into the area."""
        chance = self.style.chance
        parts = []
        width_left = area.width
        if has_title:
            size = self.font_size * chance.uniform(1.4, 2.8)
            length = max(2, int(chance.uniform(0.4, 0.9) * area.height / size))
            title = self.style.words.phrase(length)[:length]
            colour = rgb(chance.choice([self.style.ink, self.style.accent()]))
            code = f"pad(x: 0.5em, text(size: {size:.1f}pt, fill: {colour}, {_one_below_another(title)}))"
            parts.append(self._side_by_side("section_header", [code]))
            width_left -= size + self.font_size + self.line_gap
        count = max(1, int(width_left / (self.font_size + self.line_gap)))
        for lines in self._paragraphs(count, int(area.height / self.font_size)):
            parts.append(self._side_by_side("text", [_one_below_another(line) for line in lines]))

        # With these edges each character takes exactly one em. "vert" moves punctuation to the top right.
        settings = (
            f'set text(font: "IPAexGothic", size: {self.font_size:.1f}pt, features: ("vert",), '
            "top-edge: 0.88em, bottom-edge: -0.12em); set par(leading: 0em, justify: false)"
        )
        return f"{{ {settings}; stack(dir: rtl, {', '.join(parts)}) }}"

    def _side_by_side(self, class_name: str, lines: list[str]) -> str:
        """Returns the code of one object whose lines follow each other from right to left."""
        stroke = f"(x: 0.4pt + {rgb(self.style.ink)})" if self.is_ruled else "none"
        layout = f"columns: {len(lines)}, inset: (x: {self.line_gap / 2:.1f}pt), stroke: {stroke}"
        grid = f"#grid({layout}, align: top + left, {', '.join(reversed(lines))})"
        return f"[{labelled_text(class_name, grid)}]"

    def _paragraphs(self, count: int, length: int) -> list[list[str]]:
        """Returns paragraphs that have `count` lines in all, of up to `length` characters each."""
        paragraphs = []
        while count > 0:
            text = _INDENT + "".join(self._sentence() for _ in range(self.style.chance.randint(1, 5)))
            lines = [text[start : start + length] for start in range(0, len(text), length)]
            paragraphs.append(lines[:count])
            count -= len(lines)
        return paragraphs

    def _sentence(self) -> str:
        chance = self.style.chance
        characters = []
        for character in self.style.words.sentence().replace(_FULL_WIDTH_COMMA, _IDEOGRAPHIC_COMMA):
            if character.isalpha() and chance.happens(self.kana_share):
                characters.append(chance.choice(_KANA))
            elif ord(character) >= ord(_INDENT):  # Narrow characters, such as digits, are left out.
                characters.append(character)
        return "".join(characters)


def _one_below_another(text: str) -> str:
    """Returns the code of a string that has a line break after each character."""
    return '"' + "\\n".join(text) + '"'
