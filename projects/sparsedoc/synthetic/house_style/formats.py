"""Paragraph formats, like the named styles of a word processor."""

from dataclasses import dataclass

from sparsedoc.synthetic.markup import labelled_text, rgb
from sparsedoc.synthetic.style import Style


@dataclass(frozen=True)
class Format:
    """How one kind of paragraph is set. Lengths are multiples of the document's font size."""

    size: float = 1
    font: str | None = None
    colour: str | None = None
    is_bold: bool = False
    is_italic: bool = False
    effect: str = ""  # A Typst function of the text, such as `upper` or `underline`.
    alignment: str = "start"
    is_justified: bool = False
    leading: float | None = None  # The gap between lines, as a share of this format's own size.
    left: float = 0
    right: float = 0
    first: float = 0  # The further indent of the first line.
    hanging: float = 0  # The further indent of all lines but the first.
    above: float = 0  # This and `below` are added to the usual gap between lines.
    below: float = 0
    decoration: str = ""  # Arguments of a Typst block that give it rules or a fill.
    keeps_with_next: bool = False

    def render(self, style: Style, class_name: str, markup: str, after: str = "") -> str:
        """Returns the markup of a paragraph that is one object of this class.

        `after` is markup that ends the paragraph and is no part of the object, such as a footnote.
        """
        em = style.font_size
        leading = style.leading if self.leading is None else self.leading
        gap = leading * self.size
        if self.effect:
            markup = f"#{self.effect}[{markup}]"
        indent = f"#h({self.first * em:.1f}pt)" if self.first else ""
        settings = (
            f"justify: {_boolean(self.is_justified)}, leading: {leading:.2f}em, first-line-indent: 0pt, "
            f"hanging-indent: {self.hanging * em:.1f}pt"
        )
        code = f"par({settings})[{indent}{labelled_text(class_name, markup)}{after}]"
        code = f"align({self.alignment}, text({self._text_settings(em)}, {code}))"
        if self.decoration:
            code = f"block(width: 100%, {self.decoration}, {code})"
        left, right = (self.right, self.left) if style.words.is_right_to_left else (self.left, self.right)
        return (
            f"#block(width: 100%, above: {(gap + self.above) * em:.1f}pt, "
            f"below: {(gap + self.below) * em:.1f}pt, sticky: {_boolean(self.keeps_with_next)}, "
            f"inset: (left: {left * em:.1f}pt, right: {right * em:.1f}pt), {code})\n"
        )

    def _text_settings(self, em: float) -> str:
        settings = [f"size: {self.size * em:.1f}pt"]
        if self.font:
            settings.append(f'font: ("{self.font}", "DejaVu Sans", "IPAexGothic")')
        if self.colour:
            settings.append(f"fill: {rgb(self.colour)}")
        if self.is_bold:
            settings.append("weight: 700")
        if self.is_italic:
            settings.append('style: "italic"')
        return ", ".join(settings)


def literal(text: str) -> str:
    """Returns markup that shows text such as `1.` or `[2]` as it is."""
    return f'#"{text}";'


def _boolean(value: bool) -> str:
    return "true" if value else "false"
