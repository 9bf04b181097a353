import numpy as np
import pytest

from sparsedoc.evaluation.metrics.mistakes import explain
from tests.evaluation.test_scoring import detections

UPPER, LOWER = (0, 0, 100, 100), (0, 120, 100, 220)


@pytest.mark.parametrize(
    ("objects", "found", "expected"),
    [
        ([UPPER], [(0, 0, 100, 95, 1, 0)], []),
        ([UPPER], [], ["missed"]),
        ([UPPER], [(*UPPER, 1, 0), (*LOWER, 1, 0)], ["false"]),
        ([], [(*UPPER, 1, 0)], ["false alarm"]),
        ([UPPER], [(*UPPER, 1, 1)], ["wrong class"]),
        ([UPPER], [(0, 0, 100, 150, 1, 0)], ["loose"]),
        ([UPPER], [(0, 0, 100, 60, 1, 0)], ["cut off"]),
        ([UPPER], [(0, 0, 100, 30, 1, 0)], ["cut off"]),
        ([UPPER], [(0, 0, 100, 60, 1, 0), (0, 62, 100, 100, 1, 0)], ["split"]),
        ([UPPER, LOWER], [(0, 0, 100, 220, 1, 0)], ["merged"]),
    ],
)
def test_each_mistake_is_counted_once_under_its_kind(objects, found, expected):
    boxes = np.array(objects, float).reshape(-1, 4)
    outcomes = explain(boxes, np.zeros(len(boxes), int), np.zeros(len(boxes), bool), detections(*found))
    assert [kind for kind, _ in outcomes.mistakes] == expected


def test_a_crowd_is_neither_missed_nor_the_cause_of_a_false_detection():
    assert (
        explain(
            np.array([UPPER], float), np.array([0]), np.array([True]), detections((5, 5, 20, 20, 1, 0))
        ).mistakes
        == []
    )
