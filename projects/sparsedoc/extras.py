"""Saying how to get what a plain install leaves out."""

from importlib.util import find_spec

from sparsedoc.errors import InputError


def require_detectron2(who: str = "this command", *also: str) -> None:
    if missing := [
        name for name in ("torch", "detectron2", "safetensors", "scipy", *also) if not find_spec(name)
    ]:
        raise InputError(
            f"{who} needs {', '.join(missing)}. In the project's checkout, ./run COMMAND sets everything up. "
            "Otherwise install Detectron2 (conda install -c conda-forge detectron2), "
            "then pip install '.[train]'"
        )


def require_ray() -> None:
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise InputError("--ray needs Ray Data. In the project's checkout, pip install '.[ray]'")
