"""Reading YAML files and KEY VALUE pairs without running any code, and with errors that help."""

import ast
import contextlib
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from detectron2.config import CfgNode

from sparsedoc.common.errors import InputError, suggestion
from sparsedoc.common.setting_pairs import setting_pairs
from sparsedoc.config.defaults import default_config

# Whoever sets the first key means it literally, so an inherited key that would overrule it is
# switched off.
_OVERRULED_BY: dict[str, dict[str, Any]] = {
    "SOLVER.MAX_ITER": {"SOLVER.EPOCHS": 0, "SOLVER.MINUTES": 0},
    "SOLVER.EPOCHS": {"SOLVER.MIN_PAGE_VIEWS": 0, "SOLVER.MINUTES": 0},
    "SOLVER.STEPS": {"SOLVER.DROPS": ()},
    "SOLVER.BASE_LR": {"SOLVER.REFERENCE_BATCH": 0},
}


def load_config(file: str | Path | None, overrides: Sequence[str] = ()) -> CfgNode:
    """The defaults, then `file` over its bases, then KEY VALUE pairs.

    A path such as `configs/custom/srcnn_r50.yaml` that does not exist means the installed config
    of that name.
    """
    cfg = default_config()
    if file is not None:
        _merge_file(cfg, find_config(file), ())
    merge_overrides(cfg, overrides)
    return cfg


def _merge_file(cfg: CfgNode, path: Path, heirs: tuple[Path, ...]) -> None:
    try:
        settings = yaml.safe_load(path.read_bytes())  # As bytes, so that the locale plays no part.
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path}: not a config, because it holds no keys and values")
    if path.resolve() in heirs:
        raise InputError(f"{path}: is its own _BASE_")
    bases = settings.pop("_BASE_", [])
    for base in map(str, bases if isinstance(bases, list) else [bases]):
        beside = path.parent / Path(base).expanduser()
        try:
            found = beside if beside.is_file() else find_config(base)
        except InputError as error:
            raise InputError(f"{path}: _BASE_ {error}") from None
        _merge_file(cfg, found, (*heirs, path.resolve()))
    merge_settings(cfg, settings, str(path))


def find_config(file: str | Path) -> Path:
    path = Path(file)
    installed = Path(str(resources.files("sparsedoc.configs")))
    for candidate in (path, installed.parent / path, installed / path):
        if candidate.is_file():
            return candidate
    names = [f"configs/{known.relative_to(installed).as_posix()}" for known in installed.rglob("*.yaml")]
    raise InputError(f"{path}: no such config file{suggestion(path.as_posix(), names)}")


def merge_settings(cfg: CfgNode, settings: Mapping[str, Any], origin: str) -> None:
    given = dict(flatten(settings))
    implied = {other: off for key in given for other, off in _OVERRULED_BY.get(key, {}).items()}
    for key, value in (implied | given).items():
        _assign(cfg, key, value, origin)


def merge_stored_settings(cfg: CfgNode, settings: Mapping[str, Any]) -> None:
    # Detectron2's release and its main branch each have keys that the other lacks.
    known = dict(flatten(cfg))
    merge_settings(cfg, {key: value for key, value in settings.items() if key in known}, "the model file")


def merge_overrides(cfg: CfgNode, overrides: Sequence[str]) -> None:
    merge_settings(cfg, setting_pairs(overrides), "command line")


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every value under its dotted key."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _assign(cfg: CfgNode, key: str, value: Any, origin: str) -> None:
    *sections, name = key.split(".")
    node = cfg
    for section in sections:
        node = node.get(section) if isinstance(node, CfgNode) else None
    if not isinstance(node, CfgNode) or isinstance(node.get(name, node), CfgNode):
        raise InputError(f"{origin}: {key} is not a config key{suggestion(key, dict(flatten(cfg)))}")
    node[name] = _converted(value, node[name], f"{origin}: {key}")


def _converted(value: Any, default: Any, where: str) -> Any:
    if isinstance(default, str):
        return "" if value is None else str(value)
    if isinstance(value, str):
        with contextlib.suppress(ValueError, SyntaxError):
            value = ast.literal_eval(value.capitalize() if value in ("true", "false") else value)
    if isinstance(default, tuple | list):
        items = value if isinstance(value, tuple | list) else [value]
        if (
            all(isinstance(item, int | float | tuple | list) for item in items)
            or not default
            or isinstance(default[0], str)
        ):
            return type(default)(items)
        raise InputError(f"{where} takes numbers, not {value!r}")
    if default is None and (value is None or type(value) in (int, float)):
        return value
    if isinstance(default, float) and type(value) is int:
        return float(value)
    if type(value) is not type(default):
        wanted = {bool: "True or False", int: "a whole number"}.get(type(default), "a number")
        raise InputError(f"{where} takes {wanted}, not {value!r}")
    return value
