"""Saying how to get what a plain install leaves out."""

from importlib.util import find_spec

from sparsedoc.common.errors import InputError

_EXTRAS = {
    "ray": ("ray",),
    "generate": (
        "typst",
        "skimage",
        "matplotlib_fontja",
        "font_hanken_grotesk",
        "font_source_sans_pro",
        "font_source_serif_pro",
    ),
}


def require_detectron2(who: str = "this command", *also: str) -> None:
    """Fails with advice unless the training packages, and any that `also` names, are installed."""
    needed = ("torch", "detectron2", "safetensors", "scipy", *also)
    if missing := [name for name in needed if not find_spec(name)]:
        raise InputError(
            f"{who} needs {', '.join(missing)}. In the project's checkout, ./run COMMAND sets everything up. "
            "Otherwise install Detectron2 (conda install -c conda-forge detectron2), "
            "then pip install '.[train]'"
        )


def require_extra(name: str, who: str) -> None:
    """Fails with advice unless the packages of one of the project's extras are installed."""
    if missing := [module for module in _EXTRAS[name] if not find_spec(module)]:
        raise InputError(
            f"{who} needs {', '.join(missing)}. In the project's checkout, pip install '.[{name}]'"
        )
