import pytest

from dataset_registry import read_dataset
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import OBJECTS, image, problems_of, put
from tests.helpers import command, contents
from tests.ink import inked_image


@pytest.mark.parametrize("encoding", ["Shift_JIS", "GB2312", "GBK", "EUC-JP", "Big5", "UTF-16"])
def test_xml_is_read_in_its_declared_encoding(tmp_path, encoding):
    image(tmp_path / "a.png")
    item = "<name>表格</name><bndbox><xmin>40</xmin><ymin>50</ymin><xmax>240</xmax><ymax>150</ymax></bndbox>"
    text = f'<?xml version="1.0" encoding="{encoding}"?><annotation><object>{item}</object></annotation>'
    (tmp_path / "a.xml").write_bytes(text.encode(encoding))
    assert contents(read_dataset(tmp_path)) == {"a.png": [("表格", OBJECTS[0][1])]}


def test_cvats_shapes_become_boxes_or_are_named(tmp_path):
    image(tmp_path / "images/doc/a.png")
    image(tmp_path / "images/blank.png")
    shapes = (
        '<polygon label="table" points="40,50;240,60;100,150"/><tag label="draft"/>'
        '<ellipse label="stamp" cx="100" cy="200" rx="30" ry="10" rotation="90"/>'
        '<mask label="logo" rle="1, 2" left="5" top="6" width="7" height="8"/>'
        '<polyline label="rule" points="1,1;9,9"/>'
    )
    images = stand_ins.cvat_image("doc/a.png", shapes) + stand_ins.cvat_image("blank.png", "")
    dataset = read_dataset(stand_ins.cvat_file(tmp_path / "annotations.xml", images).parent)
    expected = [OBJECTS[0], ("stamp", (90, 170, 20, 60)), ("logo", (5, 6, 7, 8))]
    assert contents(dataset) == {"a.png": expected, "blank.png": []}
    assert dataset.classes == ("table", "stamp", "logo")
    assert problems_of(dataset) == ["UNUSED_SHAPE"]


def test_the_labelme_web_tools_polygons_are_read(tmp_path):
    image(tmp_path / "a.png")
    polygon = "<polygon><pt><x>40</x><y>150</y></pt><pt><x>240</x><y>50</y></pt></polygon>"
    items = (f"<object><name>table</name><deleted>{flag}</deleted>{polygon}</object>" for flag in (0, 1))
    dataset = read_dataset(put(tmp_path / "a.xml", f"<annotation>{''.join(items)}</annotation>"))
    assert (contents(dataset), dataset.problems) == ({"a.png": OBJECTS[:1]}, ())


def test_page_regions_are_named_by_their_type(tmp_path):
    image(tmp_path / "OCR-D-IMG/scan.png")
    coords = '<Coords points="1,2 30,40"/>'
    regions = (
        f'<TextRegion type="caption">{coords}<TextLine>{coords}</TextLine></TextRegion>'
        f'<TextRegion custom="readingOrder {{index:0;}} structure {{type:heading;}}">{coords}</TextRegion>'
        f'<TextRegion>{coords}</TextRegion><GraphicRegion type="logo">{coords}</GraphicRegion>'
        '<MathsRegion><Coords><Point x="1" y="2"/><Point x="30" y="40"/></Coords></MathsRegion>'
    )
    stand_ins.page_file(tmp_path / "OCR-D-SEG/1.xml", "OCR-D-IMG/scan.png", regions)
    names = ["caption", "heading", "text", "logo", "formula"]
    assert contents(read_dataset(tmp_path)) == {"scan.png": [(name, (1, 2, 29, 38)) for name in names]}


def test_our_own_class_names_come_back_from_comments(tmp_path):
    image(tmp_path / "images/a.jpg")
    region = '<ImageRegion comments="Picture"><Coords points="1,2 30,40"/></ImageRegion>'
    stand_ins.page_file(tmp_path / "page/a.xml", "images/a.jpg", region, creator="sparsedoc")
    assert contents(read_dataset(tmp_path)) == {"a.jpg": [("Picture", (1, 2, 29, 38))]}


def test_a_prediction_folder_reads_the_same_from_page_xml_as_from_coco(ink_model, tmp_path):
    inked_image((40, 60, 120, 100), (200, 300)).save(tmp_path / "a.png")
    out = tmp_path / "out"
    options = ["--model", str(ink_model), "--out", str(out), "--page-xml", "--coco", "--overlays"]
    command("predict", tmp_path / "a.png", *options)
    from_coco = read_dataset(out)
    assert from_coco.source == str(out / "annotations.json")
    (out / "annotations.json").unlink()
    from_page = read_dataset(out)
    assert list(from_page.pages.files) == list(from_coco.pages.files)
    ((expected,),) = contents(from_coco).values()
    ((found,),) = contents(from_page).values()
    assert found == (expected[0], pytest.approx(expected[1], abs=1))
    assert from_page.problems == ()
