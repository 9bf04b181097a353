import json

import pytest

from sparsedoc import InputError
from tools.layout_data.untagged import write_untagged

typst = pytest.importorskip("typst")

PAPER = """
#set page(width: 600pt, height: 800pt, margin: 80pt, numbering: "1", header: [A journal of examples])
#set par(justify: true)
#set math.equation(numbering: "(1)")
#set heading(numbering: "1.1")
#align(center, text(20pt)[Labels from fonts])
= Introduction
#lorem(70)#footnote[A note that stands at the foot of its page.]

#lorem(50)
$ f(x) = sum_(k=0)^n a_k x^k + integral_0^1 g(t) d t $
#lorem(40)
- #lorem(25)
- #lorem(5)
#pagebreak()
#lorem(60)
#figure(
  table(columns: (100pt,) * 4, ..("Region", "North", "South", "East"), ..range(100, 120).map(str)),
  caption: [Sales by region.],
)
#lorem(60)
#figure(
  stack(dir: ltr, spacing: 10pt, ..(circle(radius: 50pt, fill: gradient.radial(red, blue)),) * 3),
  caption: [Three discs.],
)
#lorem(30)
"""


def test_a_paper_gets_the_classes_of_its_source(tmp_path):
    (tmp_path / "paper.pdf").write_bytes(typst.compile(PAPER.encode(), ignore_system_fonts=True))
    write_untagged([tmp_path], tmp_path / "labels.json")

    coco = json.loads((tmp_path / "labels.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    boxes = sorted(coco["annotations"], key=lambda box: (box["image_id"], box["bbox"][1]))
    assert [(image["file_name"], image["page"]) for image in coco["images"]] == [
        ("paper.pdf", 1),
        ("paper.pdf", 2),
    ]
    assert " ".join(names[box["category_id"]] for box in boxes) == (
        "page_header title section_header text text formula text list_item list_item footnote page_footer "
        "page_header text table caption text figure caption text page_footer"
    )
    assert not any(box["iscrowd"] for box in boxes)
    extents = {names[box["category_id"]]: (box["bbox"][0], box["bbox"][0] + box["bbox"][2]) for box in boxes}
    assert extents["table"] == pytest.approx((100, 500), abs=2)
    assert extents["figure"] == pytest.approx((140, 460), abs=2)
    assert extents["formula"][1] == pytest.approx(520, abs=2)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    with pytest.raises(InputError, match=r"broken\.pdf: it cannot be read"):
        write_untagged([tmp_path], tmp_path / "labels.json")
