"""A second device for a machine without a GPU: `meta` tensors that hold values and refuse to mix.

Plain `meta` tensors hold no values, which matching, sampling and NMS need. Inside `on_a_meta_device`, each
one carries a CPU tensor, so a model runs the branches that it would on a GPU and its results can be checked.
"""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

META = torch.device("meta")
aten = torch.ops.aten
_COPIES = (aten.copy_, aten._to_copy)
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class MixedDevices(AssertionError):
    """An operator got tensors that CUDA would refuse to combine."""


class MetaTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, values.stride(), values.storage_offset(), dtype=values.dtype, device=META
        )
        tensor.held = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


def _run(func, args, kwargs):
    _check_devices(func, args, kwargs)
    on_meta = any(isinstance(leaf, MetaTensor) for leaf in tree_leaves((args, kwargs)))
    cpu_args, cpu_kwargs = tree_map_only(MetaTensor, lambda tensor: tensor.held, (args, kwargs))
    if kwargs.get("device") is not None:
        on_meta = torch.device(kwargs["device"]) == META
        cpu_kwargs["device"] = torch.device("cpu")
    result = func(*cpu_args, **cpu_kwargs)
    if not on_meta or (func.overloadpacket is aten.copy_ and not args[0].is_meta):
        return result
    wrapped = tree_map_only(torch.Tensor, MetaTensor, result)
    return return_and_correct_aliasing(func, args, kwargs, wrapped) if func.namespace == "aten" else wrapped


def _check_devices(func, args, kwargs):
    """Follows CUDA's rules: a CPU tensor may be a scalar, an index or one side of a copy."""
    if func.overloadpacket in _COPIES:
        return
    if func.overloadpacket in _INDEXING and args[0].is_meta:
        args = (args[0], *args[2:])
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    if any(tensor.is_meta for tensor in tensors) and any(
        tensor.is_cpu and tensor.dim() for tensor in tensors
    ):
        raise MixedDevices(f"{func} got tensors on {[tensor.device.type for tensor in tensors]}")


class _Operators(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class _PythonValues(TorchFunctionMode):
    """Handles the conversions from and to Python's numbers, which PyTorch does outside its operators."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func in (torch.tensor, torch.as_tensor) and torch.device(kwargs.get("device") or "cpu") == META:
            return func(*args, **kwargs | {"device": "cpu"}).to(META)
        if func is torch.Tensor.tolist:
            return args[0].cpu().tolist()
        return func(*args, **kwargs)


@contextmanager
def on_a_meta_device():
    with _PythonValues(), _Operators():
        yield
