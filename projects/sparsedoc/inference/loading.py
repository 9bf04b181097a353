"""Choosing the runtime for a model file and this machine."""

import os
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from sparsedoc import starter
from sparsedoc.common.errors import InputError
from sparsedoc.common.extras import require_detectron2
from sparsedoc.inference.exported import OnnxRuntime, OpenVinoRuntime
from sparsedoc.inference.runtime import Runtime

_CHOICES = {
    "runtime": ("auto", "openvino", "onnxruntime"),
    "precision": ("auto", "float32", "bfloat16", "float16"),
}


@dataclass(frozen=True)
class Machine:
    """Where and how a model runs. See `Detector.load`."""

    device: str = "auto"
    runtime: str = "auto"
    precision: str = "auto"
    threads: int = 0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise InputError(f"the device must be auto, cpu, cuda or cuda:N, not {self.device!r}")
        for name, known in _CHOICES.items():
            if getattr(self, name) not in known:
                raise InputError(f"the {name} must be one of {', '.join(known)}, not {getattr(self, name)!r}")


def model_file(model: str | os.PathLike | None, starter_file: Path = starter.GRAPH) -> Path:
    """Returns the file of a model, which is given as a file, a run's folder, "starter" or None for that."""
    if model is None or (str(model) == starter.NAME and not Path(model, "model.safetensors").exists()):
        return starter_file
    path = Path(model).expanduser()
    path = path / "model.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    if path.suffix.lower() not in (".onnx", ".safetensors", ".pth"):
        raise InputError(f"{path}: is not a model; those end in .onnx or .safetensors")
    return path


def is_exported(path: Path) -> bool:
    """Whether the file is an ONNX graph, which runs without PyTorch."""
    return path.suffix.lower() == ".onnx"


def load_runtime(path: Path, machine: Machine) -> Runtime:
    """Loads a model file in the runtime that suits it and the machine."""
    if not is_exported(path):
        if machine.runtime != "auto":
            raise InputError(
                f"{path}: {machine.runtime} runs only .onnx files, which sparsedoc export writes"
            )
        require_detectron2(f"{path}: a model that has not been exported")
        from sparsedoc.inference.pytorch import PyTorchRuntime

        return PyTorchRuntime.load(path, machine.device, machine.precision)
    wants_gpu = machine.device.startswith("cuda")
    if machine.runtime == "openvino" and wants_gpu:
        raise InputError("OpenVINO does not run on CUDA; leave the runtime at auto")
    has_gpu_build = machine.device == "auto" and any(metadata.distributions(name="onnxruntime-gpu"))
    if machine.runtime == "onnxruntime" or (machine.runtime == "auto" and (wants_gpu or has_gpu_build)):
        return OnnxRuntime(path, machine.device, machine.threads)
    return OpenVinoRuntime(path, machine.precision, machine.threads)
