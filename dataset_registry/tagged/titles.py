"""The title on a document's first page, which is hardly ever tagged as one."""

import re

from dataset_registry.tagged.blocks import Block, step_between
from dataset_registry.tagged.regions import DOUBTFUL
from sparsedoc.documents.tagged_page import TaggedPage

DATE = re.compile(r"(?:[A-Za-z]+\.? (?:\d{1,2}, ?)?\d{4}|(?:version|revision|v\.?) ?[\d.]+.*)", re.IGNORECASE)
_WORDIEST_COVER = 90


def with_title_joined(blocks: list[Block], body_size: float) -> list[Block]:
    """Joins the lines of a title that were typed as paragraphs."""
    largest = max([1.3 * body_size, *(block.size for block in blocks)])
    joined = blocks[:1]
    for block in blocks[1:]:
        above = joined[-1]
        is_title = min(above.size, block.size) > 0.85 * largest and not DATE.fullmatch(block.text)
        if is_title and step_between(above.lines[-1], block.lines[0]) < 2.1:
            joined[-1] = Block(above.lines + block.lines, above.kind)
        else:
            joined.append(block)
    return joined


def mark_title(page: TaggedPage, blocks: list[Block], labels: list[str], body_size: float) -> None:
    """Takes the largest type for the title, and the other lines of a cover for text rather than headings."""
    worded = [index for index, block in enumerate(blocks) if sum(map(str.isalpha, block.text)) > 5]
    if not worded:
        return
    largest = max(blocks[index].size for index in worded)
    titles = [
        index
        for index in worded
        if blocks[index].size > 0.95 * largest and not DATE.fullmatch(blocks[index].text)
    ]
    is_cover = sum(len(block.text.split()) for block in blocks) < _WORDIEST_COVER
    is_cover &= not any(len(block.lines) > 1 and block.text.endswith(".") for block in blocks)
    for index, block in enumerate(blocks):
        if index in titles and largest > 1.1 * body_size:
            is_clear = len(titles) == 1 and block.box[1] < 0.7 * page.height and len(block.lines) <= 6
            if is_clear or is_cover or block.box[1] < 0.3 * page.height:
                labels[index] = "title" if is_clear else DOUBTFUL
        elif is_cover and labels[index] in ("section_header", DOUBTFUL):
            labels[index] = "text" if block.size < 0.6 * largest else DOUBTFUL
        elif (
            labels[index] == "section_header"
            and block.box[1] < 0.2 * page.height
            and largest <= 1.1 * body_size
        ):
            labels[index] = DOUBTFUL
