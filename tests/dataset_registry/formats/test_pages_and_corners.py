import json

import pytest
from PIL import Image

from dataset_registry import read_dataset
from sparsedoc.common.errors import InputError
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import image, put
from tests.helpers import contents


def two_pages(path):
    """At 72 dpi, a PDF's points are its images' pixels."""
    second = Image.new("L", (300, 200))
    Image.new("L", (400, 500)).save(path, save_all=True, append_images=[second], resolution=72)


def as_csv(folder, name, numbers):
    rows = "".join(f"{name},{page},table,{10 + n},20,110,120\n" for n, page in enumerate(numbers))
    return put(folder / "a.csv", "filename,Page No.,class,xmin,ymin,xmax,ymax\n" + rows)


def as_coco(folder, name, numbers):
    images = [{"id": n, "file_name": name, "page": page} for n, page in enumerate(numbers)]
    boxes = [
        {"image_id": n, "category_id": 1, "bbox": [10 + n, 20, 100 - n, 100]} for n in range(len(images))
    ]
    content = {"images": images, "annotations": boxes, "categories": stand_ins.numbered("table")}
    return put(folder / "a.json", json.dumps(content))


@pytest.mark.parametrize("write", [as_csv, as_coco])
@pytest.mark.parametrize(("name", "numbers"), [("m.tif", (1, 2)), ("m.TIFF", (0, 1)), ("m.pdf", ("1", 2.0))])
def test_each_box_lands_on_its_page(tmp_path, write, name, numbers):
    two_pages(tmp_path / name)
    dataset = read_dataset(write(tmp_path, name, numbers))
    assert contents(dataset) == {
        name: [("table", (10, 20, 100, 100))],
        f"{name}#page=2": [("table", (11, 20, 99, 100))],
    }
    assert dataset.pages.sizes.tolist() == [[400, 500], [300, 200]]
    assert dataset.problems == ()


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_the_number_on_an_image_of_one_page_is_only_a_note(tmp_path, name):
    image(tmp_path / name)
    assert list(contents(read_dataset(as_coco(tmp_path, name, [7])))) == [name]


def test_a_page_that_is_not_there_is_an_error(tmp_path):
    two_pages(tmp_path / "m.tif")
    (problem,) = read_dataset(as_csv(tmp_path, "m.tif", [3])).problems
    assert problem.kind.stops_training and "no page 3" in problem.message
    with pytest.raises(InputError, match="'iv' is not a page number"):
        read_dataset(as_csv(tmp_path, "m.tif", ["iv"]))


@pytest.mark.parametrize(
    "header",
    ["x1,y1,x2,y2,x3,y3,x4,y4", "x0,y0,x1,y1,x2,y2,x3,y3", "tl_x,tl_y,tr_x,tr_y,br_x,br_y,bl_x,bl_y"],
)
def test_four_corners_give_the_box_around_them(tmp_path, header):
    image(tmp_path / "a.png")
    path = put(tmp_path / "a.csv", f"filename,class,{header}\na.png,table,10,10,200,13,198,200,8,197")
    assert contents(read_dataset(path)) == {"a.png": [("table", (8, 10, 192, 190))]}
