"""Pages with the layout classes. The evidence is the PDF's own characters, or a page worked out on paper."""

import itertools
import json
from pathlib import Path

import matplotlib
import numpy as np
import pypdfium2 as pdfium
import pytest
from fontTools.ttLib import TTFont

from sparsedoc.common.class_names import LAYOUT_CLASSES
from sparsedoc.common.errors import InputError
from sparsedoc.synthetic import writing
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.finishing import finished
from sparsedoc.synthetic.layouts import GENRES, document
from sparsedoc.synthetic.markup import labelled, labelled_text
from sparsedoc.synthetic.style import Options
from sparsedoc.synthetic.typesetting import TypesetPage, overlaps, pages_of, typeset
from tests.helpers import command

SMALL_PAGE = "#set page(width: 300pt, height: 200pt, margin: 30pt)\n#set text(size: 10pt)\n"


def layout_pages(source):
    """Returns pages on which a pixel is a point."""
    return list(pages_of(typeset(SMALL_PAGE + source), long_side=300, layout=True))


def names(page):
    return [LAYOUT_CLASSES[label] for label in page.labels]


def character_centres(pdf_page, long_side):
    width, height = pdf_page.get_size()
    layer = pdf_page.get_textpage()
    letters = [chr(pdfium.raw.FPDFText_GetUnicode(layer, index)) for index in range(layer.count_chars())]
    boxes = [layer.get_charbox(index) for index, letter in enumerate(letters) if not letter.isspace()]
    left, bottom, right, top = np.reshape(boxes, (-1, 4)).T
    centres = np.c_[(left + right) / 2, height - (top + bottom) / 2]
    is_on_page = ((centres > 0) & (centres < (width, height))).all(1)
    return centres[is_on_page] * long_side / max(width, height)


@pytest.mark.parametrize("genre", sorted(GENRES))
def test_every_character_is_in_a_box_and_no_boxes_overlap(genre):
    for seed in range(2):
        content = typeset(document(Chance(seed), genre, Options(layout=True)))
        with pdfium.PdfDocument(content) as pdf:
            for page, pdf_page in zip(itertools.islice(pages_of(content, 800, True), 2), pdf, strict=False):
                centres = character_centres(pdf_page, 800)[:, None]
                starts, ends = page.boxes[:, :2], page.boxes[:, 2:]
                assert ((centres >= starts - 1) & (centres <= ends + 1)).all(2).any(1).all()
                for first, second in itertools.combinations(page.boxes, 2):
                    shared = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
                    assert shared.min() < 4  # The boxes of close lines touch, as DocLayNet's do.


@pytest.mark.parametrize("colours", ["", "#set page(fill: black)\n#set text(fill: white)\n"])
def test_a_text_box_has_the_height_of_its_font_on_any_paper(colours):
    line = labelled_text("title", '#text(font: "DejaVu Sans Mono", size: 20pt, top-edge: "baseline")[mmmmm]')
    (page,) = layout_pages(f"{colours}#place(dx: 20pt, dy: 70pt)[#text(top-edge: 0pt)[{line}]]")
    # The baseline is at 100, and each letter is 0.602 em wide.
    assert page.boxes.tolist() == [pytest.approx([50, 83, 110.2, 105], abs=0.6)]


def test_labelling_does_not_change_the_typesetting():
    def pixels(label):
        paragraphs = "\n\n".join(label(f"#lorem({count})") for count in (20, 30))
        return layout_pages(f"#set par(justify: true, first-line-indent: 2em)\n{paragraphs}")[0].pixels

    assert np.array_equal(pixels(str), pixels(lambda text: labelled_text("text", text)))


def test_a_paragraph_has_a_box_in_each_column_and_on_each_page():
    first, second = layout_pages("#set page(columns: 2)\n" + labelled_text("text", "#lorem(110)"))
    left, right = first.boxes
    assert left[2] < 150 < right[0]
    assert len(second.boxes) == 1


def test_objects_come_in_reading_order_and_a_figures_text_is_not_one():
    header, footer, note = (
        labelled_text(name, "Words") for name in ("page_header", "page_footer", "footnote")
    )
    logo = labelled("logo", f"rect[{labelled_text('text', 'Inside')}]")
    (page,) = layout_pages(
        f"#set page(columns: 2, background: place(bottom)[{footer}], foreground: place(top)[{header}])\n"
        f"#place(bottom, float: true)[{note}]{labelled_text('list_item', 'One')}\n\n{logo}"
        f"#colbreak(){labelled_text('caption', 'Two')}"
    )
    assert names(page) == ["page_header", "list_item", "figure", "caption", "footnote", "page_footer"]


def test_text_printed_over_other_text_is_noticed():
    first, second = (labelled_text("text", words) for words in ("Some words", "More words"))
    assert not overlaps(*layout_pages(f"{first}\n\n{second}"))
    assert overlaps(*layout_pages(f"#place[{first}]#place(dx: 20pt)[{second}]"))


def test_an_old_scan_halves_its_boxes_and_loses_an_object_that_faded_away():
    pixels = np.full((400, 400, 3), 255, np.uint8)
    pixels[100:140, 100:300] = 0
    pixels[200:240, 100:300] = 250
    page = TypesetPage(pixels, np.array([[100.0, 100, 300, 140], [100, 200, 300, 240]]), [0, 1])
    scans = [finished(page, Chance(seed), layout=True, is_old=True) for seed in range(12)]
    assert {(scan.width, scan.height) for scan in scans} == {(200, 200)}
    assert any(scan.objects == [(0, [50, 50, 100, 20])] for scan in scans)


def test_a_corpus_gives_its_words_and_its_markup_is_never_run(tmp_path):
    corpus = tmp_path / "corpus.txt"
    line = 'Zebras graze #panic("x") near $5 [lakes] <b> & // */ \\ `@x_ - 1. daily. + Okapis = shy.\n'
    corpus.write_text(10 * line, "utf-8")
    text = ""
    for seed in range(6):
        content = typeset(document(Chance(seed), "paper", Options(layout=True, text=corpus)))
        with pdfium.PdfDocument(content) as pdf:
            text += pdf[0].get_textpage().get_text_range()
    assert "Zebras graze panic" in text


def test_a_folders_font_is_used(tmp_path):
    font = TTFont(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSerif.ttf")
    for record in font["name"].names:
        record.string = "LiberationSerif" if record.nameID == 6 else "Liberation Serif"
    font.save(tmp_path / "renamed.ttf")
    sources = (document(Chance(seed), "book", Options(fonts=tmp_path)) for seed in range(20))
    source = next(source for source in sources if '#set text(font: ("Liberation Serif"' in source)
    assert b"LiberationSerif" in typeset(source, tmp_path)


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("text", None, "cannot be read"),
        ("text", b"\xff\xfe", "is not UTF-8"),
        ("text", b"Too few words.", "fewer than 50 words"),
        ("fonts", None, "not a folder with"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, option, content, cause):
    given = tmp_path / "given"
    if content is not None:
        given.write_bytes(content)
    with pytest.raises(InputError, match=f"given: .*{cause}"):
        writing.generate(tmp_path / "out", 1, seed=0, **{option: given})
    assert not (tmp_path / "out").exists()


def test_a_document_that_fails_is_left_out_but_endless_failures_stop_the_run(tmp_path, monkeypatch):
    sources = itertools.chain(["#panic()", "Fine"], itertools.repeat("#panic()"))
    monkeypatch.setattr(writing, "document", lambda *arguments: next(sources))
    coco = json.loads(writing.generate(tmp_path, 1, seed=3).read_text())
    assert [image["doc_name"] for image in coco["images"]] == ["generated3x000001"]
    with pytest.raises(RuntimeError, match="50 documents in a row"):
        writing.generate(tmp_path, 1, seed=3)


def test_the_command_writes_the_eleven_classes(tmp_path):
    assert command("data", "generate", "--out", tmp_path, "--pages", 6, "--layout").returncode == 0
    coco = json.loads((tmp_path / "annotations.json").read_text())
    assert " ".join(category["name"] for category in coco["categories"]) == (
        "title section_header text list_item caption footnote page_header page_footer table figure formula"
    )
    assert any(annotation["category_id"] == 3 for annotation in coco["annotations"])
