import pytest
import torch
from detectron2.layers import ShapeSpec
from detectron2.modeling import build_backbone
from detectron2.modeling.poolers import ROIPooler
from detectron2.structures import Boxes

from sparsedoc.config import load_config
from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.pyramid import Pyramid, fpn_pyramid

STRIDES = (4, 8, 16, 32)
LEVELS = ("p2", "p3", "p4", "p5")


def random_boxes(count, smallest=2):
    """Of every level, and many of them over the page's edge."""
    near = torch.rand(count, 2) * 500 - 60
    return torch.cat(
        [near, near + smallest * (700 / smallest) ** torch.rand(count, 1) * (0.5 + torch.rand(count, 2))], 1
    )


def pool(pyramid, boxes, ratio=2):
    pages = torch.arange(2).repeat_interleave(len(boxes) // 2)
    return GatherPooler(resolution=7, sampling_ratio=ratio)(pyramid, boxes, pages)


def reference(maps, boxes, ratio=2):
    pooler = ROIPooler(7, [1 / stride for stride in STRIDES], ratio, "ROIAlignV2")
    return pooler(maps, [Boxes(half) for half in boxes.chunk(2)]).flatten(2).transpose(1, 2)


def assert_same_values_and_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs, atol=2e-4 * theirs.abs().max().item(), rtol=0)
    upstream = torch.randn_like(theirs)
    gradients = (torch.autograd.grad(result, inputs, upstream) for result in (ours, theirs))
    for first, second in zip(*gradients, strict=True):
        torch.testing.assert_close(first, second, atol=2e-4 * second.abs().max().item(), rtol=0)


@pytest.mark.parametrize("ratio", [0, 1, 2, 3])
def test_gathering_equals_roi_align(ratio):
    torch.manual_seed(ratio)
    maps = [torch.randn(2, 6, 512 // stride, 448 // stride, requires_grad=True) for stride in STRIDES]
    boxes = random_boxes(120)
    assert_same_values_and_gradients(
        pool(Pyramid(maps, STRIDES), boxes, ratio), reference(maps, boxes, ratio), maps
    )


@pytest.mark.parametrize("smallest", [2, 250], ids=["some small boxes", "no small box"])
def test_deferring_the_finest_convolution_changes_nothing(smallest):
    torch.manual_seed(0)
    narrow = [
        "MODEL.RESNETS.WIDTH_PER_GROUP",
        "4",
        "MODEL.RESNETS.RES2_OUT_CHANNELS",
        "8",
        "MODEL.FPN.OUT_CHANNELS",
        "8",
    ]
    fpn = build_backbone(load_config("configs/base/srcnn.yaml", narrow), ShapeSpec(channels=3))
    torch.nn.init.normal_(fpn.fpn_output2.bias)
    images, boxes = torch.randn(2, 3, 448, 384), random_boxes(80, smallest)
    pyramid = fpn_pyramid(fpn, fpn.bottom_up(images), LEVELS, defer_finest=True)
    assert pyramid.deferred is fpn.fpn_output2
    plain = fpn(images)
    parameters = [*fpn.fpn_output2.parameters(), fpn.fpn_lateral2.weight, fpn.fpn_lateral5.weight]
    assert_same_values_and_gradients(
        pool(pyramid, boxes), reference([plain[name] for name in LEVELS], boxes), parameters
    )


def test_boxes_that_are_not_finite_read_nothing():
    maps = [torch.ones(2, 3, 64 // stride, 64 // stride) for stride in STRIDES]
    boxes = torch.tensor([[torch.nan] * 4, [-torch.inf, -torch.inf, torch.inf, torch.inf]])
    assert not pool(Pyramid(maps, STRIDES), boxes).any()
