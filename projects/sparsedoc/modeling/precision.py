"""Choosing the number format for a device, and keeping delicate arithmetic out of it."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from sparsedoc.common.errors import InputError
from sparsedoc.modeling.library_internals import cpu_has_bfloat16


def choose_precision(setting: str, device: torch.device) -> torch.dtype:
    """Resolves `MODEL.PRECISION`. "auto" is the narrowest format that the hardware runs natively."""
    if setting != "auto":
        if device.type == "cpu" and setting == "float16":
            raise InputError("MODEL.PRECISION float16 needs a GPU; on a CPU choose bfloat16 or float32")
        return getattr(torch, setting)
    # Emulated bfloat16 is slower than float32.
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and cpu_has_bfloat16() else torch.float32


def computing_in(dtype: torch.dtype, device: torch.device) -> AbstractContextManager:
    """Runs convolutions and matrix products in `dtype`. Choosing float32 switches an outer choice off."""
    if dtype != torch.float32:
        return torch.autocast(device.type, dtype)
    if torch.amp.is_autocast_available(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()


def autocast_dtype(device: torch.device) -> torch.dtype | None:
    """Returns the format that an enclosing `computing_in` has chosen, or None if it is float32."""
    if torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type):
        return torch.get_autocast_dtype(device.type)
    return None


class Float32Linear(nn.Linear):
    """An output layer that stays in float32.

    The eight bits of bfloat16 would move box edges by whole pixels and make scores tie.
    """

    def forward(self, input: Tensor) -> Tensor:
        """Applies the layer in float32, whatever the format around it."""
        with computing_in(torch.float32, input.device):
            return super().forward(input.float())
