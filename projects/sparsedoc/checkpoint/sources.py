"""Getting a weights file from wherever `MODEL.WEIGHTS` points."""

from pathlib import Path

from detectron2.utils.file_io import PathManager
from iopath.common.file_io import get_cache_dir

from sparsedoc import starter
from sparsedoc.common.errors import InputError, first_line

_ALTERNATIVES = (
    "Set MODEL.WEIGHTS to a local file, a URL, sparsedoc://starter, detectron2://NAME or timm://NAME "
    '(ImageNet weights, such as timm://resnet50.tv_in1k), or to "" to start from random weights.'
)
# These begin a zip archive, as PyTorch writes, and a pickled dict of protocol 2 or later, 1 and 0.
_SIGNATURES = (b"PK\x03\x04", b"\x80", b"}q", b"(d")


def fetch_weights(source: str) -> Path:
    """Returns the path of a local file, which is downloaded into the library's cache if need be."""
    if source == f"sparsedoc://{starter.NAME}":
        return starter.WEIGHTS
    if "://" not in source:
        return _local_file(source)
    try:
        path = _download(source)
        if _starts_like_weights(path):
            return path
        # A proxy or a login page may answer with success. Left in the cache, that answer would be final.
        # A path outside the cache comes from a handler that the user registered, and is the user's file.
        if path.resolve().is_relative_to(Path(get_cache_dir()).resolve()):
            path.unlink(missing_ok=True)
    except Exception as error:  # Each HTTP library has its own family of errors.
        raise InputError(f"{source}: cannot be downloaded ({first_line(error)}). {_ALTERNATIVES}") from error
    raise InputError(
        f"{source}: the download is not a weights file, and may be an error page or a login page. "
        f"Check the address and try again. {_ALTERNATIVES}"
    )


def _local_file(source: str) -> Path:
    path = Path(source).expanduser()
    model_of_run = path / "model.safetensors"
    if model_of_run.is_file():
        return model_of_run
    if not path.is_file():
        raise InputError(f"{source}: no such weights file. {_ALTERNATIVES}")
    return path


def _download(source: str) -> Path:
    if source.startswith("timm://"):
        from huggingface_hub import hf_hub_download  # It is slow to import.

        return Path(hf_hub_download(f"timm/{source.removeprefix('timm://')}", "model.safetensors"))
    import detectron2.checkpoint  # noqa: F401 (registers catalog://)

    return Path(PathManager.get_local_path(source))


def _starts_like_weights(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(9)
    # A safetensors file starts with its JSON header's length, in eight bytes with the lowest first.
    is_safetensors = start[4:] == b"\0\0\0\0{"
    return is_safetensors or start.startswith(_SIGNATURES)
