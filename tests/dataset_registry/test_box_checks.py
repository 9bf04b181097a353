import pytest

from dataset_registry import read_dataset
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.errors import InputError
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import OBJECTS, image, problems_of, put
from tests.helpers import contents

BOXES = [(50, 40, 350, 140), (60, 160, 340, 260), (50, 280, 200, 380), (220, 400, 380, 480)]


def read_corners(folder, boxes):
    image(folder / "a.png")
    return read_dataset(stand_ins.voc(folder / "a.xml", corners=[("table", box) for box in boxes]))


@pytest.mark.parametrize("order", [(2, 3, 0, 1), (2, 1, 0, 3), (0, 3, 2, 1)])
def test_boxes_dragged_from_any_corner_are_sorted(tmp_path, order):
    dataset = read_corners(tmp_path, [[box[index] for index in order] for box in BOXES])
    assert contents(dataset) == {"a.png": [("table", (a, b, c - a, d - b)) for a, b, c, d in BOXES]}
    assert problems_of(dataset) == ["SWAPPED_CORNERS"] * 4


def test_a_negative_width_in_coco_is_a_swap_too(tmp_path):
    image(tmp_path / "a.png")
    objects = [("table", (240, 150, -200, -100))]
    path = stand_ins.coco(tmp_path / "a.json", "a.png", stand_ins.numbered("table"), objects)
    assert contents(read_dataset(path)) == {"a.png": OBJECTS[:1]}


@pytest.mark.parametrize(
    "boxes", [[(a, b, c - a, d - b) for a, b, c, d in BOXES], [(300, 300 + 40 * n, 50, 30) for n in range(3)]]
)
def test_sizes_in_place_of_corners_are_refused(tmp_path, boxes):
    with pytest.raises(InputError, match="width and height in place of corners"):
        raise_or_warn("", read_corners(tmp_path, boxes).problems)


def test_a_set_of_only_crowd_boxes_is_refused_but_some_are_kept(tmp_path):
    image(tmp_path / "a.png")
    path = stand_ins.coco(tmp_path / "a.json", "a.png", stand_ins.numbered("table", "figure"), iscrowd=1)
    with pytest.raises(InputError, match=r"a\.json: every box has iscrowd 1"):
        raise_or_warn("", read_dataset(path).problems)
    dataset = read_dataset(put(path, path.read_text().replace('"iscrowd": 1', '"iscrowd": 0', 1)))
    assert [item["iscrowd"] for item in dataset[0]["annotations"]] == [0, 1]
    assert problems_of(dataset) == ["CROWD_CLASS"]
