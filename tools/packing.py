"""A model as half-precision weights, and an ONNX graph that reads them from that same file."""

import json
import math
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from onnx import helper, numpy_helper
from torch import Tensor

from sparsedoc.checkpoint.model_file import ModelInfo, save_model
from sparsedoc.export.exporting import onnx_file
from sparsedoc.files import atomic_file
from sparsedoc.inference.pytorch import PyTorchRuntime

_LARGE = 4096  # Smaller tensors stay in float32, in both files.


def pack(tensors: dict[str, Tensor], info: ModelInfo, weights: Path, graph: Path) -> None:
    """The two paths must be in one folder."""
    halved = {name: tensor.half() if tensor.numel() >= _LARGE else tensor for name, tensor in tensors.items()}
    save_model(weights, halved, info)
    model = onnx.load_from_string(onnx_file(PyTorchRuntime.load(weights, "cpu", "float32"), ()))
    _point_into(model.graph, weights)
    with atomic_file(graph) as file:
        file.write(model.SerializeToString())


def _point_into(graph: onnx.GraphProto, weights: Path) -> None:
    """Replaces large initializers by nodes that compute them. Runtimes fold these when they load."""
    stored = {name: one for name, one in safetensors.numpy.load_file(weights).items() if one.size >= _LARGE}
    nodes, initializers, used = [], [], set()
    for initializer in graph.initializer:
        origin = _origin(numpy_helper.to_array(initializer), stored)
        if origin is None:
            initializers.append(initializer)
            continue
        name, scale = origin
        if name not in used:
            used.add(name)
            initializers.append(_reference(weights, name))
            nodes.append(
                helper.make_node("Cast", [f"{name}/half"], [f"{name}/float"], to=onnx.TensorProto.FLOAT)
            )
        if scale is None:
            nodes.append(helper.make_node("Transpose", [f"{name}/float"], [initializer.name], perm=[1, 0]))
        else:
            initializers.append(numpy_helper.from_array(scale, f"{initializer.name}/scale"))
            nodes.append(
                helper.make_node("Mul", [f"{name}/float", initializers[-1].name], [initializer.name])
            )
    graph.CopyFrom(
        helper.make_graph([*nodes, *graph.node], graph.name, graph.input, graph.output, initializers)
    )


def _origin(wanted: np.ndarray, stored: dict[str, np.ndarray]) -> tuple[str, np.ndarray | None] | None:
    """The stored tensor that gives `wanted` when a folded norm scales its rows, or (None) when transposed."""
    for name, half in stored.items():
        if half.ndim == 2 and np.array_equal(half.T, wanted):
            return name, None
        if half.shape == wanted.shape:
            values, rest = half.astype(float), tuple(range(1, half.ndim))
            scale = (values * wanted).sum(rest, keepdims=True) / (values**2).sum(rest, keepdims=True).clip(
                1e-30
            )
            if np.allclose(values * scale, wanted, rtol=1e-5, atol=1e-12):
                return name, scale.astype(np.float32)
    return None


def _reference(weights: Path, name: str) -> onnx.TensorProto:
    with weights.open("rb") as file:
        entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
        offset = file.tell() + entry["data_offsets"][0]
    place = {"location": weights.name, "offset": offset, "length": 2 * math.prod(entry["shape"])}
    return onnx.TensorProto(
        name=f"{name}/half",
        dims=entry["shape"],
        data_type=onnx.TensorProto.FLOAT16,
        data_location=onnx.TensorProto.EXTERNAL,
        external_data=[
            onnx.StringStringEntryProto(key=key, value=str(value)) for key, value in place.items()
        ],
    )
