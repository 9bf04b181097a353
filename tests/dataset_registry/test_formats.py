import csv
import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

from dataset_registry import ReadOptions, read_dataset
from dataset_registry.formats.token_merging import merge_tokens
from dataset_registry.problems import Kind, raise_or_warn
from dataset_registry.writing import write_coco
from sparsedoc.common.errors import InputError
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import OBJECTS, image, put
from tests.helpers import contents

quarters = st.integers(8, 700).map(lambda value: value / 4)
objects = st.lists(
    st.tuples(st.sampled_from(["table", "figure"]), st.tuples(*[quarters] * 4)),
    min_size=1,
    max_size=5,
    unique=True,
)


def corners(items):
    return [(name, (x, y, x + width, y + height)) for name, (x, y, width, height) in items]


def as_csv(folder, items):
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(["a.png", *box, name] for name, box in corners(items))
    return folder / "a.csv"


def as_yolo(folder, items):
    stand_ins.yolo(folder / "a.txt", items)
    return put(folder / "classes.txt", "table\nfigure").parent


WRITERS = {
    "coco": lambda folder, items: stand_ins.coco(
        folder / "a.json", "a.png", stand_ins.numbered("figure", "table"), items
    ),
    "voc": lambda folder, items: stand_ins.voc(folder / "a.xml", corners=corners(items)),
    "ctdar": lambda folder, items: stand_ins.icdar(folder / "a.xml", corners=corners(items)),
    "pod": lambda folder, items: stand_ins.icdar(folder / "a.xml", "Region", corners(items)),
    "csv": as_csv,
    "yolo": as_yolo,
}


@pytest.mark.parametrize("kind", WRITERS)
@given(items=objects)
def test_boxes_survive_each_format_and_conversion_to_coco(tmp_path_factory, kind, items):
    folder = image(tmp_path_factory.mktemp(kind) / "a.png").parent
    dataset = read_dataset(WRITERS[kind](folder, items))
    assert contents(dataset) == {"a.png": items}
    write_coco(dataset, folder / "out/converted.json")
    assert contents(read_dataset(folder / "out/converted.json")) == {"a.png": items}


@given(box=st.tuples(*[st.integers(1, 45)] * 4))
def test_a_token_figure_is_scaled_on_each_axis(tmp_path_factory, box):
    folder = image(tmp_path_factory.mktemp("tokens") / "a_ori.jpg").parent
    x, y, width, height = box
    put(
        folder / "a.txt",
        stand_ins.token_rows([("##LTFigure##", [10 * v for v in (x, y, x + width, y + height)], "figure")]),
    )
    assert contents(read_dataset(folder)) == {
        "a_ori.jpg": [("figure", (4 * x, 5 * y, 4 * width, 5 * height))]
    }


def test_converting_keeps_ids_polygons_and_areas_for_pycocotools(tmp_path):
    stand_ins.publaynet(tmp_path / "表")
    write_coco(read_dataset(tmp_path / "表/val.json", ReadOptions(outlines=True)), tmp_path / "out.json")
    assert (tmp_path / "out.json").read_bytes().isascii()
    opened = COCO(tmp_path / "out.json")
    first = opened.loadAnns(opened.getAnnIds(imgIds=7, catIds=4))[0]
    assert (first["area"], first["segmentation"]) == (5.5, [[40, 50, 240, 50, 240, 150]])
    assert opened.imgs[7]["file_name"] == "表/val/PMC1_00001.jpg"


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffa.png,40.0,50,240,150,table\r\n\r\n,,,,,\r\n"a.png" ,"80",250,320,400, Figure \r\n',
        "table\ta.png\t40\t50\t240\t150\nfigure\ta.png\t80\t250\t320\t400",
        "My boxes\n\nClass;Y Max;X Max;Y Min;X Min;File "
        "Name\ntable;150,0;240,0;50,0;40,0;a.png\nfigure;400;320;250;80;a.png",
        "sep=;\nimage;label;x;y;w;h\na.png;table;40;50;200;100\na.png;figure;80;250;240;150",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,400,500,table,40,50,240,150\na.png,400,500,figure,80,250,320,400",
        "file,x1,y1,x2,y2,label\rC:\\x\\a.png,40,50,240,150,table\rC:\\x\\a.png,80,250,320,400,figure",
        "file,x0,y0,x1,y1,label\na.png,40,50,240,150,table\nA.PNG,80,250,320,400,figure",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    image(tmp_path / "a.png")
    found = contents(read_dataset(put(tmp_path / "Boxes.CSV", text)))
    assert [(name.lower(), box) for name, box in found["a.png"]] == OBJECTS


def test_coco_as_people_save_it(tmp_path):
    image(tmp_path / "a.png")
    content = {
        "images": [{"id": "1", "file_name": "a.png", "width": "400", "height": 500.0}],
        "categories": [
            {"id": 9, "name": " Table"},
            {"id": "0", "name": "figure"},
            {"id": 4, "name": "TABLE"},
        ],
        "annotations": [
            {"image_id": 1, "category_id": 4.0, "bbox": ["40", "50.0", 200, 100], "iscrowd": "0"},
            {"image_id": "1", "category_id": 0, "bbox": [], "segmentation": [[80, 250, 320, 250, 320, 400]]},
        ],
    }
    dataset = read_dataset(put(tmp_path / "A.JSON", "\ufeff" + json.dumps(content)))
    assert contents(dataset) == {"a.png": [("Table", OBJECTS[0][1]), OBJECTS[1]]}
    assert dataset[0]["annotations"][0]["iscrowd"] == 0


def test_pages_without_objects_are_kept(tmp_path):
    stand_ins.yolo_label_studio(tmp_path)
    unlabelled = image(tmp_path / "images/no label.png")
    image(tmp_path / "images/empty.png")
    put(tmp_path / "labels/empty.txt", "")
    dataset = read_dataset(tmp_path)
    assert dataset.objects_per_page().tolist() == [2, 0, 0]
    assert dataset.problems == ((Kind.NO_LABEL_FILE, str(unlabelled)),)
    table = put(tmp_path / "a.csv", "empty.png,,,,,\na.png,40,50,240,150,table")
    assert read_dataset(table).objects_per_page().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "", "empty"),
        ("a.json", "[1, 2]", "known format.*Label Studio JSON.*parquet"),
        ("a.json", '{"_via_img_metadata": {}}', "known format"),
        ("a.json", '{"images": []}', "not a COCO.*categories"),
        ("a.parquet", "text", "cannot be read as a parquet"),
        ("a.zip", "text", "cannot be read as a zip"),
        ("a.json", '{"images": [', "not valid JSON"),
        ("a.json", '{"images": [], "categories": [], "annotations": []}', "no pages"),
        (
            "a.json",
            '{"images": [], "categories": [], "annotations": [{"image_id": 1, "category_id": 1}]}',
            "image_id 1",
        ),
        ("a.xml", "<annotation><object>", "not valid XML"),
        ("a.xml", "<annotation><object><name>t</name></object></annotation>", "no <bndbox/xmin>"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "table">]><annotation>&e;</annotation>', "entities"),
        ("a.xml", '<document><table><Coords points="1,2 3"/></table></document>', "needs <Coords"),
        ("a.xml", "<html/>", "starts with <html>.*PAGE XML"),
        ("a.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "a.png">]><annotation>&e;</annotation>', "entities"),
        ("a.csv", "a.png,1,2,30,40,t\na.png,1,2,oops,40,t", "line 2: 'oops' is not a number"),
        ("a.csv", "a.png;1;2;1.230;40;t", "thousands or a decimal"),
        ("a.csv", "bild,oben,links,unten,rechts,art\na.png,1,2,30,40,t", "cannot tell its columns"),
        ("a.csv", 'a.png,"1,010",2.5,30,40,t', "thousands or a decimal"),
        ("a.csv", 'a.png,1,2,30,40,t\na.png,1,2,30,40,"t\na.png,1,2,30,50,t', "quote is not closed"),
        ("a.yaml", "a: b", "no list of names"),
        ("a.pdf", "", "known format"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, name, text, cause):
    image(tmp_path / "a.png")
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        raise_or_warn("", read_dataset(put(tmp_path / name, text)).problems)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("2 .5 .5 .1 .1", "class 2"), ("0 50 50 20 20", "wrong units"), ("0 .5 .5", "expected")],
)
def test_a_faulty_yolo_row_is_named(tmp_path, row, cause):
    stand_ins.yolo_label_studio(tmp_path)
    put(tmp_path / "labels/a.txt", f"0 .5 .5 .1 .1\n{row}")
    with pytest.raises(InputError, match=f"a.txt: line 2: {cause}"):
        raise_or_warn("", read_dataset(tmp_path).problems)


def words(left, right, top, lines):
    starts = np.linspace(left, right + 6, 9).round().astype(int)
    return [
        (a, y, b - 6, y + 11) for y in range(top, top + 15 * lines, 15) for a, b in itertools.pairwise(starts)
    ]


def test_tokens_merge_into_regions_without_joining_columns():
    above = [*words(100, 900, 100, 3), *words(100, 300, 145, 1)]
    # Read line by line across a narrow gutter, directly under text that spans the page.
    columns = [
        box
        for line in range(10)
        for side in ((100, 492), (508, 900))
        for box in words(*side, 165 + 15 * line, 1)
    ]
    cells = [(x, y, x + 30, y + 11) for y in (500, 520, 540) for x in (120, 250, 430, 540, 700, 850)]
    tokens = {
        "paragraph": above + columns + words(100, 492, 360, 2),
        "section": words(100, 250, 330, 1),
        "table": cells,
    }
    regions = {
        (label, *box.tolist())
        for label, box in merge_tokens({key: np.array(value) for key, value in tokens.items()})
    }
    assert regions == {
        ("paragraph", 100, 100, 900, 156),
        ("paragraph", 100, 165, 492, 311),
        ("paragraph", 508, 165, 900, 311),
        ("paragraph", 100, 360, 492, 386),
        ("section", 100, 330, 250, 341),
        ("table", 120, 500, 460, 551),
        ("table", 540, 500, 880, 551),
    }
