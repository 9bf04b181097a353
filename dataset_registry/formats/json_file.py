"""Parsing a JSON file into typed records, and telling which tool wrote it."""

import codecs
import mmap
import re
from pathlib import Path
from typing import Any

import msgspec

from dataset_registry.source import Format

_LARGEST_INSPECTED = 64 * 2**20  # A larger JSON object is taken for COCO, so that it is parsed only once.


def map_json(path: Path) -> memoryview:
    """Returns the file's bytes without a byte-order mark. They are mapped, not read."""
    if not path.stat().st_size:
        raise ValueError("the file is empty")
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return content[3:] if content[:3] == codecs.BOM_UTF8 else content


def parse_json(content: bytes | memoryview | str, record_type: Any, description: str) -> Any:
    """Returns the content as `record_type`. "12" and 12.0 both count as 12.

    Args:
        description: what the file should be, for the message of the ValueError if it is not.
    """
    try:
        return msgspec.json.decode(content, type=record_type, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"not {description} ({error})") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"not valid JSON in UTF-8 ({error})") from error


def json_format(path: Path) -> Format | None:
    """Returns the format of a JSON file of annotations, or None for JSON of another kind.

    A damaged file gets the likeliest format, whose reader then says what is wrong with it.
    """
    try:
        content = map_json(path)
        if re.match(rb"\s*\[", content):
            return "label studio" if _holds_tasks(content) else None
        if len(content) > _LARGEST_INSPECTED:
            return "coco"
        keys = parse_json(content, dict[str, msgspec.Raw], "an object").keys()
    except ValueError:
        return "coco"
    if "shapes" in keys:
        return "labelme"
    if "data" in keys and "images" not in keys and keys & {"annotations", "completions", "predictions"}:
        return "label studio"
    return "coco" if keys & {"images", "annotations"} else None


def _holds_tasks(content: memoryview) -> bool:
    """Looks for keys that only Label Studio's two JSON exports have."""
    keys = (
        rb'"(?:annotation_id|annotator|was_cancelled|from_name|original_width|[a-z]+labels|predictions)"\s*:'
    )
    return re.search(keys + rb'|"data"\s*:\s*\{', content) is not None
