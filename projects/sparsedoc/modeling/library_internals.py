"""The private names of PyTorch and Detectron2 that sparsedoc needs, because no public name does the job.

tests/modeling/test_library_internals.py and the tests of several processes fail if an upgrade changes one.
"""

import torch
from detectron2.modeling import FPN
from detectron2.utils import comm


def cpu_has_bfloat16() -> bool:
    """Returns whether the processor has bfloat16 instructions.

    PyTorch's public `get_cpu_capability` says only "AVX512", with or without them.
    """
    return torch.cpu._is_avx512_bf16_supported()


def cpu_process_group() -> torch.distributed.ProcessGroup:
    """Returns the group of all ranks that communicates on the CPU.

    Detectron2 makes one for itself. A second one would open another connection between each two ranks.
    """
    return comm._get_global_gloo_group()


def group_ranks_by_machine(per_machine: int) -> None:
    """Tells Detectron2 which ranks share this machine.

    Its release 0.6 has no public way to do so, and its own `launch` assigns this name too.
    """
    comm._LOCAL_PROCESS_GROUP, _ = torch.distributed.new_subgroups(per_machine)


def fpn_averages_levels(fpn: FPN) -> bool:
    """Returns whether an FPN averages the maps that it merges, instead of adding them.

    The setting is not readable otherwise from an FPN that a user's own function has built.
    """
    return fpn._fuse_type == "avg"
