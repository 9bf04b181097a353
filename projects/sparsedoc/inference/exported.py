"""Running an exported model in OpenVINO or ONNX Runtime, with their telemetry off."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sparsedoc.common.errors import InputError, check_format_version
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import ModelCard, Runtime

FORMAT_VERSION = 1
_CARD_KEY = "sparsedoc"
_CORES_PER_PAGE = 4  # Any more take on further pages side by side.
_OPENVINO_TYPES = {"float32": "f32", "bfloat16": "bf16", "float16": "f16"}


def card_as_metadata(card: ModelCard) -> dict[str, str]:
    return {_CARD_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(card)})}


def _card_from(metadata: Mapping[str, str], path: Path) -> ModelCard:
    try:
        stored = json.loads(metadata[_CARD_KEY])
        check_format_version(path, stored["format_version"], FORMAT_VERSION)
        return msgspec.convert(stored, ModelCard)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: was not written by sparsedoc export") from error


@contextmanager
def _explained(path: Path, library: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no other base.
        cause = " ".join(str(error).split())[-200:]
        raise InputError(f"{path}: is damaged, or not a model that {library} can run ({cause})") from error


def import_onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _import_openvino() -> Any:
    # Importing OpenVINO reports to its makers, unless this package cannot be found.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


class OpenVinoRuntime(Runtime):
    def __init__(self, path: Path, precision: str, threads: int) -> None:
        core = _import_openvino().Core()
        cores = threads or os.cpu_count() or 1
        settings: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads,
            # With one page at a time, cores would idle through its many small operators.
            "NUM_STREAMS": max(min(cores, 2), cores // _CORES_PER_PAGE),
            "ENABLE_CPU_PINNING": False,
        }
        if precision != "auto":
            settings["INFERENCE_PRECISION_HINT"] = _OPENVINO_TYPES[precision]
        with _explained(path, "OpenVINO"):
            model = core.read_model(path)
            has_card = model.has_rt_info(["framework", _CARD_KEY])
            metadata = (
                {_CARD_KEY: model.get_rt_info(["framework", _CARD_KEY]).astype(str)} if has_card else {}
            )
            # Outputs stay in float32. In 16 bits, a stage would look beside the box that it refines.
            model.add_outputs(
                [op.input_value(1) for op in model.get_ops() if op.get_type_name() == "ROIAlign"]
            )
            self._compiled = core.compile_model(model, "CPU", settings)
        self.card = _card_from(metadata, path)
        self.streams = self._compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self.description = (
            f"OpenVINO, {self._compiled.get_property('INFERENCE_PRECISION_HINT').get_type_name()} on cpu"
        )
        self._own = threading.local()

    def run(self, pages: np.ndarray) -> Iterator[Detections]:
        if not hasattr(self._own, "request"):
            self._own.request = self._compiled.create_infer_request()
        return map(Detections, *self._own.request.infer(pages, share_inputs=True).to_tuple()[:3])


class OnnxRuntime(Runtime):
    def __init__(self, path: Path, device: str, threads: int) -> None:
        onnxruntime = import_onnxruntime()
        providers: list[Any] = ["CPUExecutionProvider"]
        if device != "cpu" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            # By default it would time every algorithm again for each new page size.
            cuda = {"device_id": int(device.partition(":")[2] or 0), "cudnn_conv_algo_search": "HEURISTIC"}
            providers.insert(0, ("CUDAExecutionProvider", cuda))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        # Decoding needs the cores too.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with _explained(path, "ONNX Runtime"):
            self._session = onnxruntime.InferenceSession(path, options, providers)
        on_gpu = "CUDAExecutionProvider" in self._session.get_providers()
        if device.startswith("cuda") and not on_gpu:
            raise InputError(f"{path}: needs a working onnxruntime-gpu to run on a GPU")
        self.card = _card_from(self._session.get_modelmeta().custom_metadata_map, path)
        self.batch_size = 8 if on_gpu else 1
        self.description = f"ONNX Runtime on {'cuda' if on_gpu else 'cpu'}"

    def run(self, pages: np.ndarray) -> Iterator[Detections]:
        return map(Detections, *self._session.run(None, {"pages": pages}))
