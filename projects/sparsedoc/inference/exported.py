"""Running an exported model in OpenVINO or ONNX Runtime, with their telemetry off."""

import ctypes
import functools
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sparsedoc.common.errors import InputError
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import GPU_BATCH, Runtime
from sparsedoc.schema.model_card import ModelCard

CARD_KEY = "sparsedoc"  # The entry of the ONNX file's metadata that holds the card.
_CORES_PER_PAGE = 4  # Any more take on further pages side by side.
_OPENVINO_TYPES = {"float32": "f32", "bfloat16": "bf16", "float16": "f16"}
_LOADED: "weakref.WeakSet[Runtime]" = weakref.WeakSet()


def _keep_inherited_runtimes() -> None:
    """Keeps a forked child from freeing its parent's models, which would wait for threads that it lacks."""
    for runtime in _LOADED:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(runtime))


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_keep_inherited_runtimes)


def _read_card(stored: str, path: Path) -> ModelCard:
    try:
        return ModelCard.from_json(stored, path)
    except ValueError as error:
        raise InputError(f"{path}: was not written by sparsedoc export") from error


@contextmanager
def _explained(path: Path, library: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no other base.
        cause = " ".join(str(error).split())[-200:]
        raise InputError(f"{path}: is damaged, or not a model that {library} can run ({cause})") from error


def import_onnxruntime() -> Any:
    """Imports ONNX Runtime with its telemetry off."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _import_openvino() -> Any:
    os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")  # Or the import would report to its makers.
    import openvino

    # The first call of this, which `infer` makes, deadlocks if two threads make it at once.
    openvino.Type.u8.to_dtype()
    return openvino


@functools.cache
def _openvino_core(process_id: int) -> Any:
    """Returns the process's one `Core`, which is never freed. A forked child gets its own.

    Each `Core` installs a stack for signal handlers, and puts back the one before when it is freed. If that
    one has been freed too, the next Ctrl-C crashes the process.
    """
    return _import_openvino().Core()


class OpenVinoRuntime(Runtime):
    """Runs an exported model on the CPU, several pages side by side."""

    def __init__(self, path: Path, precision: str, threads: int) -> None:
        core = _openvino_core(os.getpid())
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
            entry = ["framework", CARD_KEY]
            stored_card = model.get_rt_info(entry).astype(str) if model.has_rt_info(entry) else ""
            # Outputs stay in float32. In 16 bits, a stage would look beside the box that it refines.
            poolers = [op for op in model.get_ops() if op.get_type_name() == "ROIAlign"]
            model.add_outputs([pooler.input_value(1) for pooler in poolers])
            self._compiled = core.compile_model(model, "CPU", settings)
        number_type = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        streams = self._compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        super().__init__(_read_card(stored_card, path), f"OpenVINO, {number_type} on cpu", streams=streams)
        self._requests: dict[int, Any] = {}  # by thread
        _LOADED.add(self)

    def run(self, pages: np.ndarray) -> Iterator[Detections]:
        """Returns each page's top detections; see `Runtime.run`."""
        thread = threading.get_ident()
        if thread not in self._requests:
            self._requests[thread] = self._compiled.create_infer_request()
        outputs = self._requests[thread].infer(pages, share_inputs=True)
        return map(Detections, *outputs.to_tuple()[:3])


class OnnxRuntime(Runtime):
    """Runs an exported model in ONNX Runtime, on a GPU if its GPU build is installed."""

    def __init__(self, path: Path, device: str, threads: int) -> None:
        onnxruntime = import_onnxruntime()
        providers: list[Any] = ["CPUExecutionProvider"]
        if device != "cpu" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            # By default it would time every algorithm again for each new page size.
            cuda = {"device_id": int(device.partition(":")[2] or 0), "cudnn_conv_algo_search": "HEURISTIC"}
            providers.insert(0, ("CUDAExecutionProvider", cuda))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Decoding needs the cores too.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with _explained(path, "ONNX Runtime"):
            self._session = onnxruntime.InferenceSession(path, options, providers)
        on_gpu = "CUDAExecutionProvider" in self._session.get_providers()
        if device.startswith("cuda") and not on_gpu:
            raise InputError(f"{path}: needs a working onnxruntime-gpu to run on a GPU")
        card = _read_card(self._session.get_modelmeta().custom_metadata_map.get(CARD_KEY, ""), path)
        description = f"ONNX Runtime on {'cuda' if on_gpu else 'cpu'}"
        super().__init__(card, description, batch_size=GPU_BATCH if on_gpu else 1)
        _LOADED.add(self)

    def run(self, pages: np.ndarray) -> Iterator[Detections]:
        """Returns each page's top detections; see `Runtime.run`."""
        try:
            return map(Detections, *self._session.run(None, {"pages": pages}))
        except Exception as error:  # It has no class for this, only the words.
            if "Failed to allocate memory" in str(error) or "out of memory" in str(error):
                raise MemoryError from error
            raise
