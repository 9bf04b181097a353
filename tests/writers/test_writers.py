import pytest
from lxml import etree

from sparsedoc import Detector
from sparsedoc.writers import WRITERS
from sparsedoc.writers.base import PageWriter
from sparsedoc.writers.outputs import Outputs
from tests.cli.test_evaluate import invoke
from tests.ink import write_ink_model, write_pdf

REGIONS = {
    "Table": ("TableRegion", None),
    "Picture": ("ImageRegion", None),
    "Formula": ("MathsRegion", None),
    "logo": ("GraphicRegion", "logo"),
    "Text": ("TextRegion", "paragraph"),
    "Page-header": ("TextRegion", "header"),
    "page_footer": ("TextRegion", "footer"),
    "Caption": ("TextRegion", "caption"),
    "Footnote": ("TextRegion", "footnote"),
    "Section-header": ("TextRegion", "heading"),
    "Title": ("TextRegion", "heading"),
    "List-item": ("TextRegion", "other"),
    "../<b>&\x01": ("CustomRegion", "../<b>& "),
}


@pytest.fixture(scope="module")
def page_files(tmp_path_factory):
    """The files of a page with one object, for each label."""
    folder, files = tmp_path_factory.mktemp("pages"), {}
    for label in REGIONS:
        model = write_ink_model(folder / "m.onnx", classes=[label, "other"])
        (page,) = Detector.load(model, runtime="onnxruntime").predict(write_pdf(folder / "a.pdf"))
        files[label] = Outputs(["page_xml", "crops"], dpi=144).encode(page, "a")[1]
    return files


def test_classes_get_pages_own_regions_and_names_stay_text(page_files):
    for label, files in page_files.items():
        page = etree.fromstring(files["page/a-p0001.xml"]).find("{*}Page")
        assert (etree.QName(page[0]).localname, page[0].get("type")) == REGIONS[label]
        assert page.find(".//{*}Coords").get("points") == "80,120 240,120 240,200 80,200"
        assert page.get("imageFilename") in files
        assert [name.count("/") for name in files] == [1, 1, 1]


def test_page_xml_validates(page_files, real_data):
    schema = etree.XMLSchema(file=real_data / "schemas/pagecontent-2019-07-15.xsd")
    for files in page_files.values():
        schema.assertValid(etree.fromstring(files["page/a-p0001.xml"]))


def test_a_new_format_is_one_function_and_one_line(ink_model, tmp_path, monkeypatch):
    def page_files(output):
        yield f"{output.stem}.txt", " ".join(item.label for item in output.page.objects).encode()

    monkeypatch.setitem(WRITERS, "labels", PageWriter("labels", page_files))
    arguments = ["predict", write_pdf(tmp_path / "a.pdf"), "--model", ink_model, "--out", tmp_path / "out"]
    for _ in range(2):
        invoke(*arguments, "--write", "labels")
        assert (tmp_path / "out/labels/a-p0001.txt").read_text() == "table"
    invoke(*arguments, "--overwrite")
    assert not (tmp_path / "out/labels").exists()
