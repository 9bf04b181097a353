import math

import pytest
import torch

from sparsedoc.modeling.pyramid import Pyramid
from sparsedoc.modeling.sparse_rcnn.geometry import GeometryBias
from sparsedoc.modeling.sparse_rcnn.head import Proposals
from sparsedoc.modeling.sparse_rcnn.image_proposals import ImageProposer
from tests.modeling.test_sparse_rcnn import DEVICES, build, page

GEOMETRY = {"BOX_EMBEDDING": True, "GEOMETRY_BIAS": True}


def test_the_bias_can_read_the_gap_below_a_box():
    bias = GeometryBias(heads=2)
    with torch.no_grad():
        for parameter in bias.parameters():
            parameter.zero_()
        bias.hidden.weight[0, 7] = 1  # The other's top, less this one's bottom.
        bias.output.weight[1, 0] = 1
    boxes = torch.tensor([[[0.1, 0.1, 0.9, 0.2], [0.1, 0.23, 0.5, 0.4]]])
    first_head, second_head = bias(boxes)
    assert not first_head.any()
    assert second_head.flatten().tolist() == pytest.approx([0, math.log(1 + 3), 0, 0], abs=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_geometry_is_learned_and_keeps_the_denoising_proposals_hidden(config, device):
    with_them = build(config, **GEOMETRY).to(device)
    without = build(config, **GEOMETRY, **{"DENOISING.PROPOSALS": 0}).to(device)
    without.load_state_dict(with_them.state_dict(), strict=False)
    pages = [page(3), page(0)]
    plain, extended = without(pages), with_them(pages)
    torch.testing.assert_close({name: extended[name] for name in plain}, plain, rtol=1e-3, atol=1e-4)
    sum(extended.values()).backward()
    stage = with_them.head.head_series[0]
    for layer in (stage.geometry_bias.hidden, stage.box_embedding.output):
        assert 0 < layer.weight.grad.norm() < math.inf


@pytest.mark.parametrize(("window", "rows"), [((3, 3), {2}), ((1, 5), {2, 3})])
def test_a_flat_peak_window_proposes_lines_in_neighbouring_rows(window, rows):
    proposer = ImageProposer(count=2, width=2, num_classes=1, peak_window=window)
    proposer.hidden = proposer.norm = torch.nn.Identity()
    with torch.no_grad():
        proposer.class_logits.weight[:] = torch.tensor([1.0, 0])
        proposer.distances.bias[:] = math.log(4 / 32)  # Each cell's box is the cell.
    level = torch.zeros(1, 2, 6, 6)
    level[0, 0, 2:4, 3] = torch.tensor([9.0, 8.0])
    proposals, _ = proposer(
        Pyramid([level], [8]), Proposals(torch.zeros(1, 0, 4), torch.zeros(1, 0, 2), None)
    )
    cells = (proposals.boxes[0, :, :2] / 8).round().tolist()
    assert {row for column, row in cells if column == 3} & {2, 3} == rows
