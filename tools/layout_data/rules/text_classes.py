"""The class of each paragraph that lies in no table, figure or formula."""

import re
from dataclasses import dataclass

from dataset_registry.tagged.regions import Region, gap_across, gap_down
from tools.layout_data.rules.content import PageContent
from tools.layout_data.rules.lines import BULLETS, NOTE_MARKS, Line, bounds, row_mates
from tools.layout_data.rules.paragraphs import Body, Paragraph, is_hanging

_NUMBERED = re.compile(r"(\d{1,2}|[A-Z]|(?i:Item|Note|Appendix) \w+)(\.\d+)*\.? +[^\W\d]")
_OPENING = re.compile(r"abstract|keywords$|summary|introduction|statement of need", re.IGNORECASE)
_REFERENCE = re.compile(r"\[\d+\] [A-Z]|\S+, [A-Z]\..*\((19|20)\d\d")
_YEAR = re.compile(r"(19|20)\d\d")
Verdict = tuple[str, bool]  # a class, and whether it is sure


@dataclass
class TextClassifier:
    """Classifies the paragraphs of one page."""

    page: PageContent
    paragraphs: list[Paragraph]
    tables: list[Region]
    body: Body
    is_first_page: bool

    def region(self, lines: Paragraph) -> Region:
        """Returns a paragraph's box, with the class from the first rule that applies."""
        text = " ".join(line.text for line in lines)
        others = [line for paragraph in self.paragraphs if paragraph is not lines for line in paragraph]
        label, is_sure = (
            self._special(lines, text, others)
            or self._footnote(lines, others)
            or self._heading(lines, text)
            or self._list_item(lines, text)
            or ("text", lines[0].is_prose or len(lines) > 1 or lines[0].size > 0.85 * self.body.size)
        )
        return Region(label, bounds(lines), is_crowd=not is_sure)

    def _special(self, lines: Paragraph, text: str, others: list[Line]) -> Verdict | None:
        """Recognises scraps, captions, the title and code."""
        first = lines[0]
        if not first.is_upright or not re.search(r"[^\W\d]{2}", text):
            return "text", False
        if first.is_caption:
            return "caption", True
        largest = max([1.15 * self.body.size, *(line.size + 0.5 for line in others)])
        if self.is_first_page and first.size > largest:
            return "title", first.box[1] < self.page.height / 2
        # Short pieces side by side in a column are a table or a form that was not found.
        gutter = min(
            (line.box[0] - 1 for line in others if line.is_prose and line.box[0] > self.page.width / 2),
            default=0,
        )
        mates = [
            mate for mate in row_mates(first, others) if (mate.box[0] < gutter) == (first.box[0] < gutter)
        ]
        if any(abs(mate.size - first.size) < 0.3 or not (first.is_prose or mate.is_prose) for mate in mates):
            return "text", False
        if first.shares["code"] > 0.9 and "http" not in text[:8]:
            return "text", True
        return None

    def _footnote(self, lines: Paragraph, others: list[Line]) -> Verdict | None:
        """A footnote is small, ends its column, and has a mark or a short rule above it."""
        first = lines[0]
        box = bounds(lines)
        small = 0.96 * self.body.size
        below = [line for line in others if line.baseline > box[3] and gap_across(line.box, box) < 0]
        if box[1] < 0.6 * self.page.height or any(line.size > small for line in lines + below):
            return None
        tables = [
            table.box for table in self.tables if table.box[1] < box[1] and gap_across(table.box, box) < 0
        ]
        if first.text[0] in BULLETS + "[" or any(gap_down(table, box) < 90 for table in tables):
            return None
        is_in_references = (
            sum(line.text[0].isdigit() and line.has_marker and line.size < small for line in others) > 4
        )
        is_numbered = first.has_marker and first.text[0].isdigit() and not is_hanging(lines)
        if first.starts_raised or first.text[0] in NOTE_MARKS or (is_numbered and not is_in_references):
            return "footnote", True
        rules = [rule for rule in self.page.horizontal_rules() if rule[2] - rule[0] < 0.35 * self.page.width]
        is_under_rule = any(abs(rule[0] - box[0]) < 20 and -1 < box[1] - rule[1] < 90 for rule in rules)
        if is_under_rule or first.text.startswith("Copyright"):
            return "footnote", first.has_marker
        return None

    def _heading(self, lines: Paragraph, text: str) -> Verdict | None:
        """A heading is short and set off by its type. So are authors' names, but no prose precedes them."""
        first = lines[0]
        if len(lines) > 4 or len(text) > 160 or first.text[0] in BULLETS + NOTE_MARKS or first.starts_raised:
            return None
        is_numbered = bool(_NUMBERED.match(text))
        prose = [other[0].box[1] for other in self.paragraphs if len(other) > 3 and other[1].is_prose]
        is_front_matter = self.is_first_page and all(top > first.box[1] + 9 for top in prose)
        is_front_matter &= not is_numbered and not _OPENING.match(text)
        if is_front_matter and ", " in text:
            return "text", True
        is_sentence = text.endswith((".", ",", ";")) and not is_numbered
        is_bold = min(line.shares["bold"] for line in lines) > 0.85
        if (is_bold or first.size > max(1.12 * self.body.size, 8.5)) and not re.fullmatch(r"\(.*\)", text):
            return "section_header", not is_sentence and not is_front_matter
        is_slanted = min(max(line.shares["italic"], line.shares["small_capitals"]) for line in lines) > 0.8
        is_short = len(lines) == 1 and len(text) < 80
        if (
            not (is_short or is_slanted)
            or not (text[0].isupper() or is_numbered or (is_slanted and text[0].isalnum()))
            or text.endswith((".", ",", ";"))
        ):
            return None
        has_own_font = first.font != self.body.font
        if text.endswith(":"):
            return ("section_header", False) if has_own_font else None
        is_subsection = bool(re.match(r"\d+\.\d+\.\d+\.? [A-Z]", text))
        if is_slanted or is_subsection or (is_numbered and has_own_font) or self._is_underlined(first):
            return "section_header", not is_front_matter and first.size > 0.85 * self.body.size
        return None if re.search(r"[:@\d]", text[4:]) or first.has_marker else ("section_header", False)

    def _is_underlined(self, line: Line) -> bool:
        left, _, right, _ = line.box
        rules = [rule for rule in self.page.horizontal_rules() if 0 < rule[1] - line.baseline < 3]
        return (
            bool(rules)
            and abs(min(rule[0] for rule in rules) - left) + abs(max(rule[2] for rule in rules) - right) < 5
            and "/" not in line.text
        )

    def _list_item(self, lines: Paragraph, text: str) -> Verdict | None:
        """An item hangs from its first line, or is one line with a marker. A reference is one too."""
        first = lines[0]
        if is_hanging(lines) or first.text[0] in BULLETS + "—" or _REFERENCE.match(text):
            return "list_item", first.has_marker or bool(_YEAR.search(text))
        if first.has_marker and len(lines) == 1:
            # Among numbered paragraphs that do not hang, one of a single line is text as well.
            numbered = [other for other in self.paragraphs if other[0].has_marker and len(other) > 1]
            is_note = first.starts_raised or first.text[0] in NOTE_MARKS
            return "list_item", not is_note and (not numbered or any(map(is_hanging, numbered)))
        hanging = [other for other in self.paragraphs if is_hanging(other)]
        if sum(abs(other[1].box[0] - first.box[0]) < 1 for other in hanging) >= 3:
            return "list_item", False  # It may be the end of an item from the last column.
        aligned = [other for other in hanging if abs(other[0].box[0] - first.box[0]) < 1]
        if len(lines) == 1 and len(aligned) >= 3 and _YEAR.search(text[-7:]):
            return "list_item", not aligned[0][0].has_marker
        return None
