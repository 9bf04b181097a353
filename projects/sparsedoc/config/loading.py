"""Reading YAML files and KEY VALUE pairs without running any code, and with errors that help."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from detectron2.config import CfgNode

from sparsedoc.common.errors import InputError, suggestion
from sparsedoc.common.setting_pairs import setting_pairs
from sparsedoc.config.defaults import default_config
from sparsedoc.config.foreign_keys import FOREIGN_KEYS, check_foreign_setting

# Whoever sets the first key means it literally, so an inherited key that would overrule it is
# switched off.
_OVERRULED_BY: dict[str, dict[str, Any]] = {
    "SOLVER.MAX_ITER": {"SOLVER.EPOCHS": 0, "SOLVER.MINUTES": 0},
    "SOLVER.EPOCHS": {"SOLVER.MIN_PAGE_VIEWS": 0, "SOLVER.MINUTES": 0},
    "SOLVER.STEPS": {"SOLVER.DROPS": ()},
    "SOLVER.BASE_LR": {"SOLVER.REFERENCE_BATCH": 0},
}


def load_config(file: str | Path | None, overrides: Sequence[str] = ()) -> CfgNode:
    """Returns the defaults, overridden by the bases of `file`, by the file, and by KEY VALUE pairs.

    A path such as `configs/custom/srcnn_r50.yaml` that does not exist means the installed config
    of that name.
    """
    cfg = default_config()
    if file is not None:
        _merge_file(cfg, find_config(file), ())
    merge_overrides(cfg, overrides)
    return cfg


def _merge_file(cfg: CfgNode, path: Path, children: tuple[Path, ...]) -> None:
    """Merges a file's bases and then the file. `children` are the files that led to it through _BASE_."""
    try:
        settings = yaml.safe_load(path.read_bytes())  # As bytes, so that the locale plays no part.
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path}: not a config, because it holds no keys and values")
    if path.resolve() in children:
        raise InputError(f"{path}: is its own _BASE_")
    bases = settings.pop("_BASE_", [])
    for base in map(str, bases if isinstance(bases, list) else [bases]):
        beside = path.parent / Path(base).expanduser()
        try:
            found = beside if beside.is_file() else find_config(base)
        except InputError as error:
            raise InputError(f"{path}: _BASE_ {error}") from None
        _merge_file(cfg, found, (*children, path.resolve()))
    merge_settings(cfg, settings, str(path))


def find_config(file: str | Path) -> Path:
    """Returns the file if it exists, and otherwise the installed config of that name."""
    path = Path(file)
    installed = Path(str(resources.files("sparsedoc.configs")))
    for candidate in (path, installed.parent / path, installed / path):
        if candidate.is_file():
            return candidate
    names = [f"configs/{known.relative_to(installed).as_posix()}" for known in installed.rglob("*.yaml")]
    raise InputError(f"{path}: no such config file{suggestion(path.as_posix(), names)}")


def merge_settings(cfg: CfgNode, settings: Mapping[str, Any], origin: str) -> None:
    """Applies nested or dotted settings. `origin` names where they come from, for messages."""
    given = dict(flatten(settings))
    implied: dict[str, Any] = {}
    for key in given:
        implied |= _OVERRULED_BY.get(key, {})
    for key, value in (implied | given).items():
        _assign(cfg, key, value, origin)


def merge_stored_settings(cfg: CfgNode, settings: Mapping[str, Any]) -> None:
    """Applies a model file's settings, except for those that this installation does not know.

    Detectron2's release and its main branch each have keys that the other lacks.
    """
    known = dict(flatten(cfg))
    merge_settings(cfg, {key: value for key, value in settings.items() if key in known}, "the model file")


def merge_overrides(cfg: CfgNode, overrides: Sequence[str]) -> None:
    """Applies the KEY VALUE pairs of a command line."""
    merge_settings(cfg, setting_pairs(overrides), "command line")


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields every value with its dotted key."""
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
    if isinstance(node, CfgNode) and name in node and not isinstance(node[name], CfgNode):
        node[name] = _converted(value, node[name], f"{origin}: {key}")
    elif key in FOREIGN_KEYS:
        check_foreign_setting(key, _parsed(value), origin)
    else:
        raise InputError(f"{origin}: {key} is not a config key{suggestion(key, dict(flatten(cfg)))}")


def _converted(value: Any, default: Any, where: str) -> Any:
    """Returns the value in the type of the key's default."""
    if isinstance(default, str):
        return "" if value is None else str(value)
    value = _parsed(value)
    if isinstance(default, tuple | list):
        return _converted_sequence(value, default, where)
    if default is None and (value is None or type(value) in (int, float)):
        return value
    if isinstance(default, float) and type(value) is int:
        return float(value)
    if type(value) is not type(default):
        wanted = {bool: "True or False", int: "a whole number"}.get(type(default), "a number")
        raise InputError(f"{where} takes {wanted}, not {value!r}")
    return value


def _converted_sequence(value: Any, default: tuple | list, where: str) -> tuple | list:
    items = value if isinstance(value, tuple | list) else [value]
    takes_numbers = len(default) > 0 and not isinstance(default[0], str)
    if takes_numbers and not all(isinstance(item, int | float | tuple | list) for item in items):
        raise InputError(f"{where} takes numbers, not {value!r}")
    return type(default)(items)


def _parsed(value: Any) -> Any:
    """Returns the Python literal that a text such as "(1, 2)" spells, or else the value as it is."""
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.capitalize() if value in ("true", "false") else value)
    except (ValueError, SyntaxError):
        return value
