"""Hugging Face parquet files. Rows are streamed, and their images are unpacked once into the cache."""

import hashlib
import io
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from dataset_registry.draft import Draft
from dataset_registry.file_names import is_image_name
from dataset_registry.formats.huggingface_rows import (
    BOX_COLUMNS,
    OBJECT_COLUMNS,
    USED_COLUMNS,
    ClassNames,
    Row,
    RowReader,
    class_names_in,
)
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.source import KNOWN_FORMATS, Source
from dataset_registry.unpacking import check_limits, unpack_once
from sparsedoc.common.errors import InputError, first_line, some_of

logger = logging.getLogger(__name__)
_NAME_COLUMNS = ("file_name", "filename", "image_path")
_UNUSED_FIELDS = ("segmentation", "area", "cells", "pdf_cells", "text", "keypoints")  # of the objects
_IMAGES_AT_ONCE = 16
_ROWS_AT_ONCE = 1000
_INDEX = ".images.json"  # for each row: its image's name, and whether that is a file of this folder
_LONGEST_NAME = 200  # bytes


def read_parquet(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads the shards of one split. Boxes are x, y, width and height in pixels, as in COCO."""
    shards = source.places
    draft.inputs += map(str, shards)
    for shard in shards:
        if not has_boxes(shard):
            raise InputError(
                f"{shard}: has no column of boxes, only {some_of(column_names(shard), 10)}, so it is not in "
                f"a known format ({KNOWN_FORMATS})"
            )
    files = _image_files(draft, search, shards)
    rows = (row for shard in shards for row in parquet_rows(shard, USED_COLUMNS))
    RowReader(draft, files, schema_class_names(shards[0])).read(rows)


def has_boxes(path: Path) -> bool:
    """Tells whether a parquet file has a column that may hold boxes."""
    return not set(column_names(path)).isdisjoint(OBJECT_COLUMNS + BOX_COLUMNS)


def column_names(path: Path) -> list[str]:
    """Returns the names of a parquet file's columns."""
    with _opened(path) as table:
        return table.schema_arrow.names


def schema_class_names(path: Path) -> ClassNames:
    """Returns the class names that the `datasets` library keeps in a file's schema."""
    with _opened(path) as table:
        metadata = table.schema_arrow.metadata or {}
        return class_names_in(json.loads(metadata.get(b"huggingface", b"{}")))


def parquet_rows(
    path: Path, columns: Sequence[str], at_once: int = _ROWS_AT_ONCE
) -> Iterator[tuple[str, Row]]:
    """Yields each row with its place, for messages. Only those of `columns` that exist are read."""
    with _opened(path) as table:
        # Polygons and text cells are most of a row, and are never decoded.
        fields = [table.schema.column(index).path.split(".") for index in range(len(table.schema))]
        wanted = [parts for parts in fields if parts[0] in columns and set(parts).isdisjoint(_UNUSED_FIELDS)]
        count = 0
        for batch in table.iter_batches(at_once, columns=[".".join(parts) for parts in wanted]):
            for row in batch.to_pylist():
                count += 1
                yield f"{path}, row {count}", row
        if count != table.metadata.num_rows:
            raise ValueError(f"{count} of its {table.metadata.num_rows} rows are there")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # Imported here, because it takes a tenth of a second.
    import pyarrow
    import pyarrow.parquet

    try:
        # With a buffer, even a file that is one large group of rows is read a piece at a time.
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as table:
            yield table
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as a parquet file ({first_line(error)})") from error


def _image_files(draft: Draft, search: ImageSearch, shards: Sequence[Path]) -> list[str]:
    """Returns the path of each row's image, which is in the cache unless the row only names a file."""
    statuses = [shard.stat() for shard in shards]
    key = [(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    size = sum(status.st_size for status in statuses)
    folder = unpack_once(shards[0], (shards, key), size, lambda empty: _unpack_images(shards, size, empty))
    draft.inputs.append(str(folder))
    index = json.loads((folder / _INDEX).read_bytes())
    elsewhere = [name for name, is_unpacked in index if not is_unpacked]
    found = iter(
        search.find_all([ImageRequest([name], shards[0].parent, shards[0].stem) for name in elsewhere])
    )
    return [str(folder / name) if is_unpacked else next(found) for name, is_unpacked in index]


def _unpack_images(shards: Sequence[Path], packed_bytes: int, folder: Path) -> None:
    logger.info("%s: unpacking the images into %s", shards[0], folder.parent)
    index: list[tuple[str, bool]] = []
    unpacked_bytes = 0
    for shard in shards:
        column = _image_column(shard)
        for place, row in parquet_rows(shard, (column, *_NAME_COLUMNS), _IMAGES_AT_ONCE):
            content, name = _image_of(row, column)
            unpacked_bytes += len(content)
            check_limits(shard, len(index) + 1, unpacked_bytes, packed_bytes)
            if content:
                file = folder / _file_name(name, content)
                if file.exists():  # Only the last part of a name is kept in a parquet file.
                    file = file.with_stem(f"{file.stem}~{len(index) + 1}")
                file.write_bytes(content)
                index.append((file.name, True))
            elif name:
                index.append((name, False))
            else:
                raise InputError(f"{place}: has no image")
    (folder / _INDEX).write_text(json.dumps(index))


def _image_column(path: Path) -> str:
    with _opened(path) as table:
        paths = [table.schema.column(index).path for index in range(len(table.schema))]
    images = [field.removesuffix(".bytes") for field in paths if re.fullmatch(r"[^.]+\.bytes", field)]
    return images[0] if images and "image" not in images else "image"


def _image_of(row: Row, column: str) -> tuple[bytes, str]:
    """Returns the bytes and the name of a row's image. Either may be empty."""
    image = row.get(column)
    if not isinstance(image, dict):
        image = {"bytes": image, "path": image}
    content = image.get("bytes")
    names = [row.get(key) for key in _NAME_COLUMNS]
    names.insert(len(names) if content else 0, image.get("path"))
    name = next((name for name in names if name and isinstance(name, str)), "")
    return content if isinstance(content, bytes) else b"", name


def _file_name(written: str, content: bytes) -> str:
    """Returns the image's own name, made safe. An image without a name is named by its content."""
    name = re.sub(r'[\x00-\x1f:*?"<>|]', "_", re.split(r"[/\\]", written)[-1]).lstrip(".")
    if not name or len(name.encode()) > _LONGEST_NAME:
        name = hashlib.sha256(content).hexdigest()[:20]
    if is_image_name(name):
        return name
    try:
        with Image.open(io.BytesIO(content)) as image:
            return f"{name}.{str(image.format).lower()}"
    except (OSError, ValueError, Image.DecompressionBombError):
        return name  # Reading the page reports why it is no image.
