import base64
from pathlib import Path

from dataset_registry import read_dataset
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import OBJECTS, image, problems_of, put
from tests.helpers import contents


def test_shapes_become_boxes_or_are_named(tmp_path):
    image(tmp_path / "a.png")
    put(tmp_path / "notes.json", '{"by": "me"}')
    shapes = [
        {"label": "stamp", "shape_type": "circle", "points": [[100, 100], [103, 104]]},
        {"label": "table", "shape_type": "polygon", "group_id": 1, "points": [[40, 50], [60, 50], [60, 70]]},
        {
            "label": "table",
            "shape_type": "polygon",
            "group_id": 1,
            "points": [[200, 99], [240, 150], [9e1, 90]],
        },
        {"label": "rule", "shape_type": "line", "points": [[1, 1], [9, 9]]},
    ]
    dataset = read_dataset(stand_ins.labelme_file(tmp_path / "a.json", shapes).parent)
    assert contents(dataset) == {"a.png": [("stamp", (95, 95, 10, 10)), OBJECTS[0]]}
    assert problems_of(dataset) == ["UNUSED_SHAPE"]


def test_the_embedded_image_stands_in_for_a_missing_file(tmp_path):
    for content in (stand_ins.png_bytes(), stand_ins.png_bytes((800, 1000))):
        path = stand_ins.labelme_file(tmp_path / "a.json", imageData=base64.b64encode(content).decode())
        dataset = read_dataset(tmp_path)
        assert (contents(dataset), dataset.problems) == ({"a.png": OBJECTS}, ())
        assert Path(dataset.pages.files[0]).read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


def test_a_shape_without_a_label_is_named_and_left_out(tmp_path):
    image(tmp_path / "a.png")
    rectangle = {"shape_type": "rectangle", "points": [[40, 50], [240, 150]]}
    labels = [{"label": "table"}, {"label": ""}, {"label": " "}, {"label": None}, {}]
    stand_ins.labelme_file(tmp_path / "a.json", [rectangle | label for label in labels])
    dataset = read_dataset(tmp_path)
    assert contents(dataset) == {"a.png": [OBJECTS[0]]}
    assert set(problems_of(dataset)) == {"UNUSED_SHAPE"}
