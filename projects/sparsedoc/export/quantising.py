"""Eight-bit weights and activations, as standard quantise and dequantise operators."""

import logging
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx

from sparsedoc.inference.exported import import_onnxruntime

_LEAST_WEIGHTS = 2**18  # Smaller matrix products gain nothing, and the last ones place the boxes.


def quantise(model: onnx.ModelProto, pages: Sequence[np.ndarray]) -> onnx.ModelProto:
    """`pages` are at the model's size, and set the range of each activation."""
    import_onnxruntime()
    from onnxruntime.quantization import QuantType, quantize_static

    feeds = ({"pages": page[None]} for page in pages)
    stem = next(node for node in model.graph.node if node.op_type == "Conv")
    sources = {node.name: node.input[0] for node in model.graph.node if node.op_type == "Resize"}
    options = {
        "OpTypesToExcludeOutputQuantization": ["Conv", "Gemm", "MatMul", "Add"],
        "QuantizeBias": False,
        # White paper times a full-range kernel overflows the 16-bit sums of processors without VNNI.
        "TensorQuantOverrides": {stem.input[1]: [{"axis": 0, "reduce_range": True}]},
    }
    handlers = list(logging.root.handlers)  # It adds one, which would print our messages twice.
    logging.disable(logging.WARNING)  # Advice to preprocess, which the exporter has done.
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantize_static(
                model,
                Path(folder, "int8.onnx"),
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                per_channel=True,
                activation_type=QuantType.QUInt8,
                nodes_to_quantize=_heavy_nodes(model.graph),
                extra_options=options,
            )
            quantised = onnx.load(Path(folder, "int8.onnx"))
    finally:
        logging.disable(logging.NOTSET)
        logging.root.handlers = handlers
    # Upsampling reads unrounded values, or OpenVINO would convert the large map back and forth.
    for node in quantised.graph.node:
        if node.name in sources:
            node.input[0] = sources[node.name]
    return quantised


def _heavy_nodes(graph: onnx.GraphProto) -> list[str]:
    """Convolutions, the sums and pooling between them, and large matrix products."""
    sizes = {tensor.name: math.prod(tensor.dims) for tensor in graph.initializer}
    origins: dict[str, str] = {}  # The operator that made each tensor, light ones aside.
    chosen = []
    for node in graph.node:
        sources = {origins.get(name) for name in node.input}
        # Not the pyramid's sums, which runtimes then fuse into the convolution before them.
        between = node.op_type in ("Add", "Relu", "MaxPool") and "Conv" in sources and "Resize" not in sources
        is_large = node.op_type in ("Gemm", "MatMul") and sizes.get(node.input[1], 0) >= _LEAST_WEIGHTS
        # Not the deferred convolution: the calibration pages may have no small box to show its range.
        if node.op_type == "Conv" or between or (is_large and "RoiAlign" not in sources):
            chosen.append(node.name)
        kept = origins.get(node.input[0], "") if node.op_type == "Reshape" else node.op_type
        origins[node.output[0]] = "Conv" if between else kept
    return chosen
