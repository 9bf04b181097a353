"""Rotated boxes, worked out on paper: 300×60 at (50, 200), whose centre is (200, 230)."""

import json
import math

import pytest

from dataset_registry import read_dataset
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import image, put
from tests.helpers import contents

BOX = (50, 200, 300, 60)


def as_coco(folder, degrees):
    categories = stand_ins.numbered("table")
    attributes = {"rotation": degrees}
    return stand_ins.coco(folder / "a.json", "a.png", categories, [("table", BOX)], attributes=attributes)


def as_voc(folder, degrees):
    path = stand_ins.voc(folder / "a.xml", corners=[("table", (50, 200, 350, 260))])
    rotation = (
        f"<attributes><attribute><name>rotation</name><value>{degrees}</value></attribute></attributes>"
    )
    return put(path, path.read_text().replace("</object>", f"{rotation}</object>"))


def as_rolabelimg(folder, degrees):
    box = f"<cx>200</cx><cy>230</cy><w>300</w><h>60</h><angle>{math.radians(degrees)}</angle>"
    item = f"<object><type>robndbox</type><name>table</name><robndbox>{box}</robndbox></object>"
    return put(folder / "a.xml", f"<annotation>{item}</annotation>")


def as_cvat(folder, degrees):
    box = f'<box label="table" xtl="50" ytl="200" xbr="350" ybr="260" rotation="{degrees}"/>'
    return stand_ins.cvat_file(folder / "annotations.xml", stand_ins.cvat_image("a.png", box))


@pytest.mark.parametrize("write", [as_coco, as_voc, as_rolabelimg, as_cvat])
@pytest.mark.parametrize(
    ("degrees", "hull"),
    [(0, BOX), (90, (170, 80, 60, 300)), (math.degrees(math.atan2(3, 4)), (62, 116, 276, 228))],
)
def test_most_tools_turn_a_box_about_its_centre(tmp_path, write, degrees, hull):
    image(tmp_path / "a.png")
    dataset = read_dataset(write(tmp_path, degrees))
    assert contents(dataset) == {"a.png": [("table", hull)]}
    assert dataset.problems == ()


@pytest.mark.parametrize(
    ("degrees", "hull"), [(90, (40, 100, 60, 300)), (math.degrees(math.atan2(3, 4)), (64, 100, 276, 228))]
)
def test_label_studio_turns_a_box_about_its_top_left_corner(tmp_path, degrees, hull):
    image(tmp_path / "a.png")
    result = stand_ins.label_studio_result("table", (100, 100, 300, 60), rotation=degrees)
    path = put(tmp_path / "a.json", json.dumps([stand_ins.label_studio_task("a.png", [result])]))
    assert contents(read_dataset(path)) == {"a.png": [("table", hull)]}
