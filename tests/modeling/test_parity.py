import pytest

from benchmarks import parity


@pytest.mark.parametrize("name", parity.SMALL)
def test_boxes_scores_losses_and_gradients_agree_with_mmdetections_recorded_ones(name):
    gaps = parity.differences(parity.SMALL[name], parity.recorded(name))
    assert [kind for kind, limit in parity.TOLERANCES.items() if not gaps[kind] <= limit] == [], gaps
