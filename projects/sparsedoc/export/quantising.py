"""Eight-bit weights and activations, as standard quantise and dequantise operators."""

import logging
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx

from sparsedoc.inference.exported import import_onnxruntime

_MIN_WEIGHTS = 2**18  # Smaller matrix products gain nothing, and the last ones place the boxes.


def quantise(model: onnx.ModelProto, pages: Sequence[np.ndarray]) -> onnx.ModelProto:
    """Returns the model in eight bits. `pages` are at the model's size, and set each activation's range."""
    import_onnxruntime()
    from onnxruntime.quantization import QuantType, quantize_static

    feeds = ({"pages": page[None]} for page in pages)
    stem = next(node for node in model.graph.node if node.op_type == "Conv")
    resize_inputs = {node.name: node.input[0] for node in model.graph.node if node.op_type == "Resize"}
    options = {
        "OpTypesToExcludeOutputQuantization": ["Conv", "Gemm", "MatMul", "Add"],
        "QuantizeBias": False,
        # White paper times a full-range kernel overflows the 16-bit sums of processors without VNNI.
        "TensorQuantOverrides": {stem.input[1]: [{"axis": 0, "reduce_range": True}]},
    }
    with _without_logging(), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        quantize_static(
            model,
            path,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            per_channel=True,
            activation_type=QuantType.QUInt8,
            nodes_to_quantize=_heavy_nodes(model.graph),
            extra_options=options,
        )
        quantised = onnx.load(path)
    # Upsampling reads unrounded values, or OpenVINO would convert the large map back and forth.
    for node in quantised.graph.node:
        if node.name in resize_inputs:
            node.input[0] = resize_inputs[node.name]
    return quantised


@contextmanager
def _without_logging() -> Iterator[None]:
    """Hides the quantiser's advice to preprocess the model, which the exporter has done."""
    handlers = list(logging.root.handlers)  # The quantiser adds one, which would print our messages twice.
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        logging.root.handlers = handlers


def _heavy_nodes(graph: onnx.GraphProto) -> list[str]:
    """Returns the names of convolutions, the sums and pooling between them, and large matrix products."""
    sizes = {tensor.name: math.prod(tensor.dims) for tensor in graph.initializer}
    producers: dict[str, str] = {}  # This holds the operator that made each tensor, light ones aside.
    chosen = []
    for node in graph.node:
        sources = {producers.get(name) for name in node.input}
        # The pyramid's sums are left out, so that runtimes fuse them into the convolution before them.
        follows_convolution = (
            node.op_type in ("Add", "Relu", "MaxPool") and "Conv" in sources and "Resize" not in sources
        )
        is_large = node.op_type in ("Gemm", "MatMul") and sizes.get(node.input[1], 0) >= _MIN_WEIGHTS
        # The deferred convolution is left out, as the calibration pages may have no box that reads it.
        if node.op_type == "Conv" or follows_convolution or (is_large and "RoiAlign" not in sources):
            chosen.append(node.name)
        if follows_convolution:
            producers[node.output[0]] = "Conv"
        elif node.op_type == "Reshape":
            producers[node.output[0]] = producers.get(node.input[0], "")
        else:
            producers[node.output[0]] = node.op_type
    return chosen
