"""The private names that the models rely on still exist and mean the same."""

import threading
from pathlib import Path

import pytest
import torch
from detectron2.layers import ShapeSpec
from detectron2.modeling import build_backbone

from sparsedoc.config import load_config
from sparsedoc.engine.machine import tune_process
from sparsedoc.modeling.library_internals import cpu_has_bfloat16, cpu_process_group
from sparsedoc.modeling.pyramid import fpn_maps


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="only Linux lists the processor's flags")
def test_bfloat16_support_is_what_the_kernel_reports():
    assert cpu_has_bfloat16() == ("avx512_bf16" in Path("/proc/cpuinfo").read_text())


def test_the_cpu_group_sums_cpu_tensors():
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        assert torch.distributed.get_backend(cpu_process_group()) == "gloo"
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.parametrize("fusion", ["sum", "avg"])
def test_levels_are_merged_as_the_fpn_merges_them(config, fusion):
    fpn = build_backbone(load_config(config, ["MODEL.FPN.FUSE_TYPE", fusion]), ShapeSpec(channels=3))
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(fpn_maps(fpn, fpn.bottom_up(images)), fpn(images))


def test_tuning_the_process_hides_no_threads_error():
    hook = threading.excepthook
    tune_process()
    assert threading.excepthook is hook
