import numpy as np
import pytest
from lxml import etree
from PIL import ImageColor

from sparsedoc.documents.drawing import class_colour
from sparsedoc.writers.outputs import Outputs
from tests.pipeline.layout_pages import CLASSES, line, pdf_of, predict

LABELS = [
    "page_header",
    "title",
    "section_header",
    "text",
    "list_item",
    "formula",
    "figure",
    "table",
    "caption",
]
LABELS += ["footnote", "page_footer"]


@pytest.fixture(scope="module")
def page():
    """One object of each class, from top to bottom. The lower they are, the better they score."""
    found = [
        (label, 0.6 + row / 50, (100, 40 + 40 * row, 300, 60 + 40 * row)) for row, label in enumerate(LABELS)
    ]
    return predict(pdf_of(line("", 0, 0)), found, {"text_classes": ()})


@pytest.fixture(scope="module")
def xml(page):
    return etree.fromstring(Outputs(["page_xml"], dpi=72).encode(page, "a")[1]["page/a-p0001.xml"])


def test_page_xml_has_the_order_and_the_links(xml):
    labels = {region.get("id"): region.get("comments") for region in xml.find("{*}Page")}
    order = sorted(xml.iter("{*}RegionRefIndexed"), key=lambda reference: int(reference.get("index")))
    assert [labels[reference.get("regionRef")] for reference in order] == LABELS
    (relation,) = xml.iter("{*}Relation")
    assert [labels[end.get("regionRef")] for end in relation] == ["caption", "table"]


def test_page_xml_with_an_order_validates(xml, real_data):
    etree.XMLSchema(file=real_data / "schemas/pagecontent-2019-07-15.xsd").assertValid(xml)


def test_an_overlay_tells_the_classes_apart_and_shows_the_link(page):
    pixels = np.array(page.draw(1000)).astype(int)
    edges = pixels[[80 + 80 * row for row in range(len(LABELS))], 500]
    distances = np.linalg.norm(edges[:, None] - edges, axis=2)
    assert distances[np.triu_indices(len(LABELS), 1)].min() > 60
    between_table_and_caption = pixels[700, 400]
    assert tuple(between_table_and_caption) == ImageColor.getrgb(class_colour(CLASSES.index("caption")))
