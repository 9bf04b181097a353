"""The class of each block of text, from its tags, its type and its place."""

import re
from itertools import pairwise

from dataset_registry.tagged.blocks import TIGHT_STEP, Block, ends_sentence, have_same_size, step_between
from dataset_registry.tagged.figures import CAPTION
from dataset_registry.tagged.lines import BULLET
from dataset_registry.tagged.regions import DOUBTFUL, Region, gap_across, gap_down, union
from dataset_registry.tagged.titles import DATE, mark_title, with_title_joined
from sparsedoc.documents.tagged_page import TaggedPage

_NOTE_MARK = re.compile(r"\d{1,3} ?[A-Za-z“\"(]|[*†‡]")
_SECTION_NUMBER = re.compile(r"\d+\.\d")
_SOURCE = re.compile(r"(?:sources?|notes?)\b ?:", re.IGNORECASE)
_MATHEMATICS = re.compile("[\U0001d400-\U0001d7ff]")
_CODE = re.compile(r'[{}<>=]|":')
_STEP_IN_LISTINGS = 1.75  # ems
_LONGEST_HEADING = 22  # words


def label_blocks(
    page: TaggedPage, blocks: list[Block], objects: list[Region], body_size: float, is_first: bool
) -> list[Region]:
    """Returns a region for each block, and a crowd for each block or run of blocks that is in doubt.

    Args:
        objects: the page's tables and figures.
        body_size: the size of ordinary type.
        is_first: whether this is the document's first page, which alone can have a title.
    """
    if is_first:
        blocks = with_title_joined(blocks, body_size)
    labels = [_label(block, body_size) for block in blocks]
    _mark_footnotes(page, blocks, labels, objects, body_size)
    _doubt_oddities(page, blocks, labels)
    _doubt_legends(blocks, labels, objects, body_size)
    if is_first:
        mark_title(page, blocks, labels, body_size)
    regions = [
        Region(label or "text", block.box, block.lines[0].position, label == DOUBTFUL, block.text)
        for block, label in zip(blocks, labels, strict=True)
    ]
    return _with_runs_doubted(blocks, regions)


def _label(block: Block, body_size: float) -> str:
    text = block.text
    first = block.lines[0]
    if found := CAPTION.match(text):
        is_prose = len(block.lines) > 4 or (re.match(r" [a-z]", text[found.end() :]) and not block.is_bold)
        return DOUBTFUL if is_prose and block.kind != "caption" else "caption"
    if block.kind == "formula" or len(_MATHEMATICS.findall(text)) > 0.3 * len(text):
        return "formula" if block.kind == "formula" else DOUBTFUL
    if sum(map(str.isalnum, text)) < 2 or "_____" in text:
        return DOUBTFUL
    if BULLET.match(text) or _has_odd_bullet(block):
        return "list_item"
    if _SOURCE.match(text):
        return "text"
    if block.kind == "caption":
        return "caption"
    if (heading := _heading(block, body_size)) is not None:
        return heading
    if not first.has_marker:
        # The end of an item from the column before is labelled either way, as is a reference.
        return DOUBTFUL if (block.kind == "item" and text[0].islower()) or block.hangs else "text"
    if len(block.lines) == 1 or block.hangs:
        return "list_item"
    return DOUBTFUL if block.kind == "item" else "text"


def _has_odd_bullet(block: Block) -> bool:
    """Whether an item starts with one character of a symbol font, which may have any code."""
    first = block.lines[0]
    if not re.match(r"[^\dAIa§$&] ", first.text):
        return False
    return block.hangs if len(block.lines) > 1 else block.kind == "item"


def _heading(block: Block, body_size: float) -> str | None:
    """Returns "section_header" or doubt for what looks like a heading, and otherwise None."""
    text = block.text
    first = block.lines[0]
    is_large = block.size > 1.14 * body_size
    is_short = len(text.split()) <= _LONGEST_HEADING and len(block.lines) <= 3
    is_sentence = text.endswith((".", ",", ";", "”")) or text[0].islower()
    channels = first.colour.to_bytes(3)
    is_set_off = first.is_italic or text.isupper() or max(channels) - min(channels) > 40
    if block.kind == "heading":
        if is_short and (is_large or block.is_bold or not is_sentence):
            is_run_in = 0.05 < first.bold < 0.8 and not is_large
            return DOUBTFUL if is_run_in else "section_header"
        return DOUBTFUL if is_large or block.is_bold or is_short else None
    if not is_short or DATE.fullmatch(text) or re.search("www|http|@", text):
        return None
    if block.is_bold or is_large:
        is_minor = block.size < 0.85 * body_size or sum(map(str.isalpha, text)) < 3
        is_weak = not block.is_bold and block.size < 1.25 * body_size and not is_set_off
        return DOUBTFUL if is_sentence or is_minor or is_weak else "section_header"
    if len(block.lines) > 1 or is_sentence or first.bold > 0.05 or block.size < 0.9 * body_size:
        return None
    is_capitalised = all(word[0].isupper() for word in text.split() if len(word) > 4 and word[0].isalpha())
    is_label = first.is_underlined or (is_capitalised and not first.has_marker) or _SECTION_NUMBER.match(text)
    return DOUBTFUL if is_set_off or is_label else None


def _doubt_oddities(page: TaggedPage, blocks: list[Block], labels: list[str]) -> None:
    """Doubts text in the margins, headings that head nothing, and a lone dash, as before an author."""
    dashed = [index for index, block in enumerate(blocks) if block.text.startswith(("- ", "\u2013 "))]
    if len(dashed) == 1 and blocks[dashed[0]].kind != "item":
        labels[dashed[0]] = DOUBTFUL
    for index, block in enumerate(blocks):
        is_in_margin = block.box[1] > 0.925 * page.height or (
            block.box[3] < 0.06 * page.height and labels[index] == "text"
        )
        if is_in_margin and labels[index] in ("text", "section_header"):
            labels[index] = DOUBTFUL
    headings = [index for index, label in enumerate(labels) if label == "section_header"]
    for index in headings:
        block = blocks[index]
        is_followed = index + 1 in headings and blocks[index + 1].size > block.size - 0.3
        if is_followed and block.kind != "heading" and not block.lines[0].has_marker:
            labels[index] = DOUBTFUL


def _doubt_legends(blocks: list[Block], labels: list[str], objects: list[Region], body_size: float) -> None:
    """Doubts small or slanted text right under a figure, which may be a caption without a number."""
    figures = [region.box for region in objects if region.label == "figure"]
    for index, block in enumerate(blocks):
        is_minor = block.size < 0.95 * body_size or block.lines[0].is_italic
        is_under = any(
            0 < block.box[1] - box[3] < 1.5 * block.size and gap_across(block.box, box) < 0 for box in figures
        )
        if labels[index] == "text" and is_minor and is_under and not _SOURCE.match(block.text):
            labels[index] = DOUBTFUL


def _mark_footnotes(
    page: TaggedPage, blocks: list[Block], labels: list[str], objects: list[Region], body_size: float
) -> None:
    """Takes small type with a mark for a footnote if nothing but small type lies under it."""
    large = [
        block.box
        for block in blocks
        if block.size > 0.96 * body_size and block.kind != "footnote" and not block.lines[0].starts_raised
    ]
    large += [region.box for region in objects if region.box[1] < 0.88 * page.height]
    small = [(index, block) for index, block in enumerate(blocks) if block.box not in large]
    notes = [block.box for _, block in small if block.kind == "footnote" or block.lines[0].starts_raised]
    annotated = [region.box for region in objects if region.label == "table"]
    for index, block in small:
        box = block.box
        is_marked = block.lines[0].starts_raised or _NOTE_MARK.match(block.text)
        is_last = not any(other[1] > box[1] and gap_across(other, box) < 0 for other in large)
        is_at_foot = is_last and max(other.box[3] for _, other in small) > 0.8 * page.height and bool(large)
        if any(
            -2 < box[1] - other[3] < 0.9 * block.size and gap_across(box, other) < 0 for other in annotated
        ):
            annotated.append(box)  # The notes under a table are text.
        elif block.kind == "footnote":
            labels[index] = "footnote" if is_at_foot else DOUBTFUL
        elif is_marked and is_at_foot:
            labels[index] = "footnote" if box[1] > 0.5 * page.height else DOUBTFUL
        elif is_at_foot and any(gap_down(box, note) < block.size for note in notes):
            labels[index] = DOUBTFUL


def _with_runs_doubted(blocks: list[Block], regions: list[Region]) -> list[Region]:
    """Makes one crowd of blocks that may be one object: addresses, code, and columns made with tabs."""
    runs = [[0]] if blocks else []
    for index, (before, block) in enumerate(pairwise(blocks), 1):
        above = before.lines[-1]
        below = block.lines[0]
        is_plain = all(region.label == "text" for region in regions[index - 1 : index + 1])
        is_fragment = len(before.lines) == 1 and not ends_sentence(above)
        widest = _STEP_IN_LISTINGS if is_fragment or _CODE.search(above.text) else TIGHT_STEP
        is_stacked = is_plain and step_between(above, below) < widest and have_same_size(above, below)
        is_stacked &= len(before.lines) == 1 or not ends_sentence(above)
        is_tabbed = above.is_level_with(below) and (
            above.paragraph == below.paragraph or len(before.lines) == 1
        )
        if is_stacked or is_tabbed:
            runs[-1].append(index)
        else:
            runs.append([index])
    return [
        regions[run[0]]
        if len(run) == 1
        else Region("text", union(regions[index].box for index in run), regions[run[0]].position, True)
        for run in runs
    ]
