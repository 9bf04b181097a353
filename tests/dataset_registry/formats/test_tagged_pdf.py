import json
import time

import numpy as np
import pytest
import typst

from dataset_registry import read_dataset
from dataset_registry.formats import tagged_pdf
from dataset_registry.formats.tagged_pdf import label_pdf
from dataset_registry.reading import read_splits
from dataset_registry.writing import write_coco
from sparsedoc.common.errors import InputError
from tests.dataset_registry.stand_ins import problems_of
from tools.layout_data.tagged import write_tagged

PAGE = "#set page(width: 400pt, height: 500pt, margin: 50pt)\n#set text(size: 10pt)\n"
PROSE = "The survey counted the birds on every island of the bay, and it found more of them than before."
REPORT = f"""
#set document(title: "Birds")
#set page(header: [Annual report #h(1fr) Harbour trust], numbering: "1")
#title[Birds of the bay]
= Counting
{PROSE}#footnote[Gulls were not counted.]
- Terns nest on the shingle, where the tide cannot reach them even in the storms of early spring.
  - Little terns
+ Count them.
$ a + b = c $
#figure(table(columns: (80pt, 80pt), [Kind], [Pairs], [Tern], [12], [Skua], [3]), caption: [Pairs by kind])
#figure(circle(radius: 30pt, fill: blue), caption: [An egg])
"""


def make_pdf(path, source, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(typst.compile((PAGE + source).encode(), ignore_system_fonts=True, **options))
    return path


def objects_of(tmp_path, source, number=1):
    regions = label_pdf(make_pdf(tmp_path / "a.pdf", source))[number].regions
    return [region for region in regions if not region.is_crowd]


def labels_of(regions):
    return [region.label for region in regions]


def test_a_report_gives_all_classes_in_reading_order(tmp_path):
    dataset = read_dataset(make_pdf(tmp_path / "a.pdf", REPORT))
    page = dataset[0]
    found = [(dataset.classes[one["category_id"]], one["iscrowd"]) for one in page["annotations"]]
    expected = (
        "page_header page_header title section_header text list_item list_item list_item formula "
        "caption table figure caption footnote page_footer"  # Typst tags a table's caption first.
    )
    assert found == [(name, 0) for name in expected.split()]
    assert (page["width"], page["height"], dataset.problems) == (400, 500, ())
    boxes = [one["bbox"] for one in page["annotations"]]
    assert boxes[5][0] == pytest.approx(50, abs=1.5)  # The bullet stands at the margin.
    left, _, width, _ = boxes[10]
    assert (left, left + width) == pytest.approx((119.5, 280.5), abs=1.5)  # The rules, not the words.


def test_figures_and_text_have_their_real_extent(tmp_path):
    source = """
#place(top + left, dx: 20pt, dy: 100pt, figure(box(inset: 25pt, stack(dir: ltr, ..(red, blue, green).map(
  colour => circle(radius: 20pt, fill: colour))))))
#place(top + left, dy: 300pt, text(top-edge: "baseline")[no more rain came.])
"""
    figure, text = objects_of(tmp_path, source)
    assert figure.box == pytest.approx((95, 175, 215, 215), abs=1.5)
    # No letter is tall or descends, and the box has room for both.
    assert (text.box[1], text.box[3]) == pytest.approx((350 - 7.2, 350 + 2.1), abs=0.2)


def test_a_paragraph_has_a_box_in_each_column(tmp_path):
    left, right = objects_of(tmp_path, "#set page(columns: 2)\n#lorem(220)")
    assert left.box[2] < 200 < right.box[0]
    assert labels_of([left, right]) == ["text", "text"]


def test_the_order_is_the_trees_and_not_the_pages(tmp_path):
    source = f"#place(bottom + left, par[First. {PROSE}])\n#place(top + left, par[Second. {PROSE}])"
    assert [region.text.split()[0] for region in objects_of(tmp_path, source)] == ["First.", "Second."]


def test_what_is_tagged_as_paragraphs_is_mended(tmp_path):
    source = f"""
{PROSE}
#pagebreak()
#par[*Results of the count*]
#par[{PROSE}]
#par[• A typed bullet.]
#par[Table 2: Pairs by island]
#par[ ]
#[#set par(spacing: 0.65em)
#par[These lines were each given a tag of their own by a program that]
#par[understood nothing of paragraphs, and they belong together all the]
#par[same.]]
#par(text(fill: white)[Nobody can see this.])
#place(bottom + left, par(text(size: 8pt)[#super(typographic: false)[1] A typed note.]))
"""
    expected = ["section_header", "text", "list_item", "caption", "text", "footnote"]
    assert labels_of(objects_of(tmp_path, source, 2)) == expected


def test_tagged_running_feet_are_known_by_their_repetition(tmp_path):
    page = f"{PROSE}\n#place(bottom + left, dy: 30pt, par[Printed for the trust, not for sale.])\n"
    assert labels_of(objects_of(tmp_path, page)) == ["text"]  # Once is not enough to tell.
    assert labels_of(objects_of(tmp_path, "#pagebreak()".join([page] * 3), 2)) == ["text", "page_footer"]


def test_tables_that_only_arrange_text_are_not_tables(tmp_path):
    source = f"#lorem(90)\n#table([{PROSE}])\n#table(columns: 2, stroke: none, [{PROSE}], [Beside it.])"
    regions = label_pdf(make_pdf(tmp_path / "a.pdf", source))[1].regions
    assert [(one.label, one.is_crowd) for one in regions] == [("text", False)] * 2 + [("table", True)]


def test_a_grid_without_table_tags_and_a_table_of_contents_are_tables(tmp_path):
    source = """
#outline(title: none)
#v(30pt)
#grid(columns: (70pt,) * 3, stroke: 0.5pt, inset: 5pt, ..range(9).map(cell => [cell #cell]))
#pagebreak()
= One
= Two
= Three
"""
    assert labels_of(objects_of(tmp_path, source)) == ["table", "table"]


def test_untagged_text_in_the_body_is_a_crowd(tmp_path):
    source = f"{PROSE}\n#place(top + left, dy: 200pt, pdf.artifact[A stray remark])"
    text, crowd = label_pdf(make_pdf(tmp_path / "a.pdf", source))[1].regions
    assert (text.is_crowd, crowd.is_crowd) == (False, True)
    assert crowd.box[1] == pytest.approx(250, abs=2)


def test_a_folder_names_what_it_leaves_out(tmp_path):
    make_pdf(tmp_path / "2024/good.PDF", f"{PROSE}\n#pagebreak()\nA word. #pdf.artifact[{PROSE}]")
    plain = make_pdf(tmp_path / "plain.pdf", PROSE, pdf_tags=False)
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.7 and no more")
    dataset = read_dataset(tmp_path)
    assert list(dataset.pages.documents) == ["2024/good.PDF"]
    assert sorted(problems_of(dataset)) == ["POOR_TAGS", "UNREADABLE_ANNOTATION", "UNTAGGED_PDF"]
    with pytest.raises(InputError, match=r"plain\.pdf: holds no annotations.*tagged PDF"):
        read_dataset(plain)


def test_subfolders_are_splits_and_annotations_come_first(tmp_path):
    for split in ("train", "val"):
        make_pdf(tmp_path / split / "a.pdf", PROSE)
    splits = read_splits(tmp_path)
    assert list(splits) == ["train", "val"]
    write_coco(splits["val"].with_classes(["text"]), tmp_path / "boxes.json")
    assert read_dataset(tmp_path).classes == ("text",)


def test_even_one_page_is_cached_until_its_file_changes(tmp_path, monkeypatch):
    path = make_pdf(tmp_path / "a.pdf", PROSE)
    time.sleep(0.05)  # The cache does not trust a file that was changed within a tick of the clock.
    first = read_dataset(path)
    with monkeypatch.context() as patch:
        patch.setattr(tagged_pdf, "label_pdf", None)
        assert read_dataset(path)[0] == first[0]
    make_pdf(path, f"{PROSE}\n\n{PROSE}")
    assert len(read_dataset(path)[0]["annotations"]) == 2


def test_the_tool_keeps_revisions_together_and_validation_text_out_of_the_corpus(tmp_path):
    random = np.random.default_rng(0)
    words = PROSE.lower().replace(",", "").rstrip(".").split()
    sentences = {}
    for name in "abcde":
        sentences[name] = f"Here {' '.join(random.choice(words, 14))}."
        for revision in (1, 2):
            make_pdf(tmp_path / f"pdfs/{name}{revision}.pdf", sentences[name])
    write_tagged([tmp_path / "pdfs"], tmp_path / "out", validation_pages=1)
    train, val = (
        {
            image["doc_name"][0]
            for image in json.loads((tmp_path / f"out/tagged-{split}.json").read_text())["images"]
        }
        for split in ("train", "val")
    )
    assert (len(val), train | val, train & val) == (1, set("abcde"), set())
    corpus = (tmp_path / "out/corpus.txt").read_text().splitlines()
    assert sorted(corpus) == sorted(sentences[name] for name in train)
