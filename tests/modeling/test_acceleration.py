import copy

import pytest
import torch
from detectron2.layers import FrozenBatchNorm2d, ShapeSpec
from detectron2.modeling import build_backbone

from sparsedoc.common.errors import InputError
from sparsedoc.config import load_config
from sparsedoc.modeling.acceleration import FoldedConv2d, SlicedPoolStem, accelerate, inference_copy
from sparsedoc.modeling.precision import choose_precision


@pytest.mark.parametrize("frozen_stages", ["0", "2"])
def test_the_rewritten_backbone_equals_detectron2s(config, frozen_stages):
    torch.manual_seed(0)
    plain = build_backbone(
        load_config(config, ["MODEL.BACKBONE.FREEZE_AT", frozen_stages]), ShapeSpec(channels=3)
    )
    for norm in plain.modules():
        if isinstance(norm, FrozenBatchNorm2d):
            for buffer in norm.buffers():
                buffer += 0.2 * torch.randn_like(buffer).clamp(-2, 2)
    fast = copy.deepcopy(plain)
    accelerate(fast)
    assert isinstance(fast.bottom_up.stem, SlicedPoolStem)
    assert isinstance(fast.bottom_up.stem.conv1, FoldedConv2d)
    assert fast.state_dict().keys() == plain.state_dict().keys()
    images = torch.randn(2, 3, 96, 64)
    expected, actual = plain(images)["p3"], fast(images.contiguous(memory_format=torch.channels_last))["p3"]
    torch.testing.assert_close(actual, expected, atol=1e-5 * expected.abs().max().item(), rtol=0)
    torch.testing.assert_close(
        inference_copy(fast, torch.float32)(images)["p3"],
        expected,
        atol=1e-5 * expected.abs().max().item(),
        rtol=0,
    )
    (expected.square().mean() + actual.square().mean()).backward()
    for ours, theirs in zip(fast.parameters(), plain.parameters(), strict=True):
        assert (ours.grad is None) == (theirs.grad is None)
        assert theirs.grad is None or (ours.grad - theirs.grad).norm() <= 0.01 * theirs.grad.norm()


@pytest.mark.parametrize(("native", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_cpu_uses_bfloat16_only_with_the_instructions_for_it(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose_precision("auto", torch.device("cpu")) == expected


def test_float16_is_refused_on_a_cpu():
    with pytest.raises(InputError, match="needs a GPU"):
        choose_precision("float16", torch.device("cpu"))


def test_a_learning_batch_norm_is_folded_for_inference(config):
    plain = build_backbone(load_config(config, ["MODEL.RESNETS.NORM", "BN"]), ShapeSpec(channels=3))
    images = torch.randn(2, 3, 96, 64)
    plain(3 * images + 1)  # Moves the statistics.
    folded = inference_copy(plain, torch.float32)
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in folded.modules())
    torch.testing.assert_close(folded(images)["p3"], plain.eval()(images)["p3"], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("norm", ["FrozenBN", "BN"])
def test_layers_that_detectron2_keeps_in_plain_lists_are_replaced_there_too(config, norm):
    fpn = build_backbone(load_config(config, ["MODEL.FPN.NORM", norm]), ShapeSpec(channels=3))
    accelerate(fpn)
    folded = inference_copy(fpn, torch.float32)
    assert fpn.output_convs[0] is fpn.fpn_output5
    assert folded.output_convs[0] is folded.fpn_output5
    assert folded.fpn_output5.norm is None
    assert not any(module.training for module in folded.modules())
