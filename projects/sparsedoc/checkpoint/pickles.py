"""Reading `.pth` and `.pkl` files without running the code that a pickle can hold."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sparsedoc.common.errors import InputError, first_line

# The functions that NumPy's pickles call. NumPy 2 moved them from `numpy.core` to `numpy._core`.
_CORE_BUILDERS = {
    "multiarray._reconstruct": np.empty(0).__reduce__()[0],
    "multiarray.scalar": np.float64().__reduce__()[0],
    "numeric._frombuffer": np.empty(0).__reduce_ex__(5)[0],
}
_ARRAY_BUILDERS: dict[str, Any] = {
    "numpy.ndarray": np.ndarray,
    "numpy.dtype": np.dtype,
    **{f"numpy.core.{name}": builder for name, builder in _CORE_BUILDERS.items()},
    **{f"numpy._core.{name}": builder for name, builder in _CORE_BUILDERS.items()},
}
_NUMBER_TYPES = list({type(np.dtype(code)) for code in "?bBhHiIlLqQefd"})


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        path = f"{module}.{name}"
        if path in ("collections.OrderedDict", "_codecs.encode"):
            return super().find_class(module, name)
        if path not in _ARRAY_BUILDERS:
            raise pickle.UnpicklingError(f"it would run {path}")
        return _ARRAY_BUILDERS[path]


def _placeholder() -> type:
    """Returns a harmless class for the config and log objects that trainers store beside their weights."""
    return type("Placeholder", (), {"__new__": lambda *arguments: OrderedDict()})


def read_pickle(path: Path) -> Any:
    """Returns the tensors, arrays and plain values in a `.pth` or `.pkl` file."""
    try:
        if path.suffix.lower() == ".pkl":
            with path.open("rb") as file:
                return _ArrayUnpickler(file, encoding="latin1").load()
        foreign = []
        if zipfile.is_zipfile(path):
            foreign = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        stand_ins = {name: _placeholder() for name in foreign} | _ARRAY_BUILDERS
        allowed = [(value, name) for name, value in stand_ins.items()]
        with torch.serialization.safe_globals([*allowed, *_NUMBER_TYPES]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can fail in any way at all.
        cause = "it holds something other than weights" if "weights_only" in str(error) else first_line(error)
        raise InputError(f"{path}: damaged, or not a weights file that is safe to load ({cause})") from error
