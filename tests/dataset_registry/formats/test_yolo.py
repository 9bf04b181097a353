import pytest

from dataset_registry import read_dataset
from tests.dataset_registry.stand_ins import image, put
from tests.helpers import contents

TABLE = (40, 50, 200, 100)  # on a page of 400×500
BOX = ".35 .2 .5 .2"


@pytest.mark.parametrize(
    ("settings", "row", "box"),
    [
        ("kpt_shape: [2, 2]", f"{BOX} .9 .9 .95 .95", TABLE),
        ("kpt_shape: [1, 3]", f"{BOX} .1 .1 2", TABLE),
        ("", f"{BOX} .1 .1 .6 .1 .6 .3 .1 .3", TABLE),
        ("", f"{BOX} .1 .1 .6 .3", TABLE),
        ("", f"{BOX} .1 .1 2 0 0 0", TABLE),
        ("", f"{BOX} .1 .1 1 .6 .3 1 .2 .2 1", TABLE),
        ("", ".1 .1 .6 .1 .6 .3 .1 .3", TABLE),
        # The first four numbers of these outlines, taken as a box, would hold the other points.
        ("", ".5 .6 .7 .6 .7 .8 .5 .8", (200, 300, 80, 100)),
        ("", ".5 .5 .7 .6 .6 .8 .4 .7", (160, 250, 120, 150)),
        ("", ".5 .5 .7 .5 .7 .6 .6 .6 .6 .7 .5 .7", (200, 250, 80, 100)),
    ],
)
def test_key_points_are_told_from_polygons_and_oriented_boxes(tmp_path, settings, row, box):
    put(tmp_path / "data.yaml", f"train: images\nnames: [table]\n{settings}")
    image(tmp_path / "images/a.png")
    put(tmp_path / "labels/a.txt", f"0 {row}\n")
    assert contents(read_dataset(tmp_path)) == {"a.png": [("table", box)]}
