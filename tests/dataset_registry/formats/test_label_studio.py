import json

import pytest

from dataset_registry import read_dataset
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.errors import InputError
from tests.dataset_registry.stand_ins import OBJECTS, image, problems_of, put
from tests.dataset_registry.stand_ins import label_studio_result as result
from tests.dataset_registry.stand_ins import label_studio_task as task
from tests.helpers import contents

TABLE = result(*OBJECTS[0])
FIGURE = result(*OBJECTS[1])


@pytest.fixture
def read(tmp_path):
    for name in "abcd":
        image(tmp_path / f"{name}.png")
    return lambda tasks: read_dataset(put(tmp_path / "export.json", json.dumps(tasks)))


def test_only_submitted_annotations_are_labels(read):
    predicted = {"data": {"image": "b.png"}, "annotations": [], "predictions": [{"result": [TABLE]}]}
    dataset = read([task("a.png"), predicted, task("c.png", was_cancelled=True), task("d.png", [])])
    assert contents(dataset) == {"a.png": OBJECTS, "d.png": []}
    assert problems_of(dataset) == ["UNANNOTATED_IMAGE"] * 2
    with pytest.raises(InputError, match="predictions are not labels"):
        read([predicted])


@pytest.mark.parametrize(("is_truth", "expected"), [(False, OBJECTS[1:]), (True, OBJECTS[:1])])
def test_of_several_annotations_the_ground_truth_or_the_latest_is_used(read, is_truth, expected):
    annotations = [
        {"result": [FIGURE], "updated_at": "2024-02-01T00:00:00Z"},
        {"result": [TABLE], "updated_at": "2024-01-01T00:00:00Z", "ground_truth": is_truth},
    ]
    dataset = read([{"data": {"image": "a.png"}, "annotations": annotations}])
    assert contents(dataset) == {"a.png": expected}
    assert problems_of(dataset) == ["SEVERAL_ANNOTATIONS"]


def test_other_controls_and_shapes(read):
    bare = {key: TABLE["value"][key] for key in ("x", "y", "width", "height")}
    values = [
        bare,  # The OCR template gives a region three results.
        bare | {"labels": ["table"]},
        bare | {"text": ["words"]},
        {"points": [[20, 50], [80, 50], [50, 80]], "polygonlabels": ["figure"]},
        {"x": 50, "y": 50, "radiusX": 10, "radiusY": 4, "rotation": 90, "ellipselabels": ["stamp"]},
        {"x": 5, "y": 5, "width": 0.2, "keypointlabels": ["dot"]},
        {"choices": ["invoice"]},
    ]
    results = [{"value": value} for value in values] + [{"type": "relation", "from_id": "a", "to_id": "b"}]
    dataset = read([task("a.png", results)])
    assert contents(dataset) == {"a.png": [*OBJECTS, ("stamp", (180, 210, 40, 80))]}
    assert problems_of(dataset) == ["UNUSED_SHAPE"]


def test_the_pages_of_one_task_are_one_document(read):
    pages = task(["a.png", "b.png", "c.png"], [TABLE | {"item_index": 2}, FIGURE | {"item_index": 0}])
    dataset = read([pages, task("d.png")])
    assert contents(dataset) == {"a.png": OBJECTS[1:], "b.png": [], "c.png": OBJECTS[:1], "d.png": OBJECTS}
    assert list(dataset.pages.documents) == ["a.png", "a.png", "a.png", ""]


def test_json_min_keeps_empty_annotations_and_cannot_place_regions_on_pages(read):
    records = [
        {"id": 1, "image": "a.png", "label": [TABLE["value"]], "annotation_id": 1},
        {"id": 1, "image": "a.png", "label": [FIGURE["value"]], "annotation_id": 2},
        {"id": 2, "image": "b.png", "annotation_id": 3},
        {"id": 3, "image": "c.png", "annotation_id": None, "annotator": None},
    ]
    assert contents(read(records)) == {"a.png": OBJECTS[1:], "b.png": []}
    with pytest.raises(InputError, match="export JSON, not JSON-MIN"):
        raise_or_warn("", read([records[0] | {"image": ["a.png", "b.png"]}]).problems)
