"""Getting a weights file from wherever `MODEL.WEIGHTS` points."""

from pathlib import Path

from detectron2.utils.file_io import PathManager

from sparsedoc import starter
from sparsedoc.common.errors import InputError, first_line

_ALTERNATIVES = (
    "Set MODEL.WEIGHTS to a local file, a URL, sparsedoc://starter, detectron2://NAME or timm://NAME "
    "(ImageNet weights, such as "
    'timm://resnet50.tv_in1k), or to "" to start from random weights.'
)


def fetch_weights(source: str) -> Path:
    """The local file, downloaded into the library's cache if need be."""
    if source == f"sparsedoc://{starter.NAME}":
        return starter.WEIGHTS
    if "://" not in source:
        if (inside := Path(source, "model.safetensors").expanduser()).is_file():  # A run's folder.
            return inside
        if not Path(source).expanduser().is_file():
            raise InputError(f"{source}: no such weights file. {_ALTERNATIVES}")
        return Path(source).expanduser()
    try:
        if source.startswith("timm://"):
            from huggingface_hub import hf_hub_download  # Slow to import.

            return Path(hf_hub_download(f"timm/{source.removeprefix('timm://')}", "model.safetensors"))
        import detectron2.checkpoint  # noqa: F401 (registers catalog://)

        path = Path(PathManager.get_local_path(source))
        path.stat()
        return path
    except Exception as error:  # Each HTTP library has its own family of errors.
        raise InputError(f"{source}: cannot be downloaded ({first_line(error)}). {_ALTERNATIVES}") from error
