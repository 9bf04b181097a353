import numpy as np
import pytest

from sparsedoc.inference.detections import Detections, select_detections

BEST = (100, 100, 200, 200)


@pytest.mark.parametrize(
    ("box", "label", "score", "kept"),
    [
        pytest.param((300, 100, 400, 200), 0, 0.6, True, id="another object"),
        pytest.param((300, 100, 400, 200), 0, 0.4, False, id="below the threshold"),
        pytest.param((300, 100, 400, 200), 1, 0.4, True, id="above its own class's threshold"),
        pytest.param(BEST, 1, 0.8, False, id="a second label on the box"),
        pytest.param((110, 105, 215, 200), 0, 0.8, False, id="a repeat"),
        pytest.param((0, 0, 500, 500), 0, 0.8, False, id="wraps it"),
        pytest.param((120, 120, 150, 150), 0, 0.8, False, id="lies within it"),
        pytest.param((120, 120, 150, 150), 1, 0.8, True, id="another class within it"),
        pytest.param((100, 195, 200, 300), 0, 0.8, True, id="touches it"),
    ],
)
def test_one_detection_for_each_object(box, label, score, kept):
    raw = Detections(np.array([box, BEST], float), np.array([score, 0.9]), np.array([label, 0]))
    assert select_detections(raw, [0.5, 0.3]).scores.tolist() == [0.9, score][: 1 + kept]
