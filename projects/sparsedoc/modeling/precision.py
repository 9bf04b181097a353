"""Choosing the number format for a device, and keeping delicate arithmetic out of it."""

import torch

from sparsedoc.common.errors import InputError


def choose_precision(setting: str, device: torch.device) -> torch.dtype:
    """Resolves `MODEL.PRECISION`. "auto" is the narrowest format that the hardware runs natively."""
    if setting != "auto":
        if device.type == "cpu" and setting == "float16":
            raise InputError("MODEL.PRECISION float16 needs a GPU; on a CPU choose bfloat16 or float32")
        return getattr(torch, setting)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # Emulated bfloat16 is slower than float32.
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def computing_in(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    """Runs convolutions and matrix products in `dtype`; float32 switches an outer choice off."""
    return (
        torch.autocast(device.type, enabled=False)
        if dtype == torch.float32
        else torch.autocast(device.type, dtype)
    )


class Float32Linear(torch.nn.Linear):
    """An output layer: bfloat16's eight bits would move box edges by pixels and make scores tie."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        with computing_in(torch.float32, input.device):
            return super().forward(input.float())
