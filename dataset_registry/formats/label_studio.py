"""Label Studio's JSON and JSON-MIN exports, whose shapes are in percent of the image."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from dataset_registry.draft import Draft
from dataset_registry.file_names import decoded_path, is_image_name
from dataset_registry.formats.json_file import map_json, parse_json
from dataset_registry.formats.shapes import Corners, box_around, box_around_ellipse, box_around_rotated
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.problems import Kind
from sparsedoc.common.errors import InputError, some_of

_USUAL_IMAGE_KEYS = ("image", "img", "ocr", "pages", "images", "image_url", "url")
_DESCRIPTION = "a Label Studio export"


class _Shape(msgspec.Struct):
    """The `value` of a result. JSON-MIN puts the image's size in it too."""

    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    radius_x: float | None = msgspec.field(default=None, name="radiusX")
    radius_y: float | None = msgspec.field(default=None, name="radiusY")
    points: list[tuple[float, float]] | None = None
    rectanglelabels: list[str] | None = None
    polygonlabels: list[str] | None = None
    ellipselabels: list[str] | None = None
    labels: list[str] | None = None  # where the shape and its label have a control each
    format: str | None = None  # "rle" for a brush mask
    original_width: float | None = None
    original_height: float | None = None
    item_index: int | None = None

    @property
    def classes(self) -> list[str]:
        return self.rectanglelabels or self.polygonlabels or self.ellipselabels or self.labels or []

    @property
    def geometry(self) -> tuple:
        """What the results that describe one region have in common."""
        return self.x, self.y, self.width, self.height, self.radius_x, tuple(self.points or ())


class _Result(msgspec.Struct):
    value: _Shape | None = None
    to_name: str = ""
    item_index: int | None = None  # the page, in a task with several
    original_width: float | None = None
    original_height: float | None = None


class _Annotation(msgspec.Struct):
    result: list[_Result] | None = None
    was_cancelled: bool | None = False
    skipped: bool | None = False
    ground_truth: bool | None = False
    created_at: str | float | None = None
    updated_at: str | float | None = None


class _Task(msgspec.Struct):
    """A task without its predictions and drafts, which are not labels."""

    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []  # the name before version 1.0


class _Page(NamedTuple):
    image: str
    document: str
    results: list[_Result]


def read_label_studio(draft: Draft, search: ImageSearch) -> None:
    """Reads rectangles, polygons and ellipses. Tasks that nobody has annotated are left out."""
    draft.in_pixels = False
    pages: list[_Page] = []
    for position, task in enumerate(_read_tasks(draft), 1):
        try:
            pages += _pages_of(draft, task)
        except ValueError as error:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{draft.source}: task {task.id or position}: {error}")
    if not pages and not any(problem.kind.stops_training for problem in draft.problems):
        raise InputError(f"{draft.source}: no task has a submitted annotation; predictions are not labels")
    requests = [ImageRequest([page.image], draft.source.parent, draft.source.stem) for page in pages]
    for page, file in zip(pages, search.find_all(requests), strict=True):
        _add_page(draft, page, file)


def _read_tasks(draft: Draft) -> list[_Task]:
    try:
        content = parse_json(map_json(draft.source), list[dict] | dict, _DESCRIPTION)
        records = content if isinstance(content, list) else [content]
        if not any(isinstance(record.get("data"), dict) for record in records):
            records = _tasks_from_json_min(records)
        return msgspec.convert(records, list[_Task], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{draft.source}: not {_DESCRIPTION} ({error})") from error
    except ValueError as error:
        raise InputError(f"{draft.source}: {error}") from error


def _tasks_from_json_min(records: list[dict]) -> list[dict]:
    """Rebuilds tasks from JSON-MIN, which has a flat record for each annotation."""
    tasks: dict[str, dict] = {}
    for record in records:
        results = []
        for control, values in record.items():
            for value in values if isinstance(values, list) else ():
                if isinstance(value, dict) and value.keys() & {"x", "points", "rle"}:
                    results.append({"value": value, "to_name": control})
        task_key = repr((record.get("id", len(tasks)), _image_fields(record)))
        task = tasks.setdefault(task_key, {"id": record.get("id"), "data": record, "annotations": []})
        if results or record.get("annotation_id") or record.get("annotator"):
            times = {key: record.get(key) for key in ("created_at", "updated_at", "was_cancelled")}
            task["annotations"].append({"result": results, **times})
    return list(tasks.values())


def _image_fields(data: dict[str, Any]) -> dict[str, list[str]]:
    """Returns the fields of a task that name images. A field of a multi-page task names several."""
    fields = {}
    for key, value in data.items():
        items = value if isinstance(value, list) else [value]
        names: list[Any] = [item.get("url") if isinstance(item, dict) else item for item in items]
        if not names or not all(isinstance(name, str) for name in names):
            continue
        if key in _USUAL_IMAGE_KEYS or all(is_image_name(decoded_path(name)) for name in names):
            fields[key] = names
    return fields


def _images_of(task: _Task, results: list[_Result]) -> list[str]:
    fields = _image_fields(task.data)
    if not fields:
        raise ValueError("its data names no image")
    targets = {result.to_name for result in results} & fields.keys()
    usual = [key for key in _USUAL_IMAGE_KEYS if key in fields]
    candidates = sorted(targets) or usual[:1] or list(fields)
    if len(candidates) > 1:
        raise ValueError(
            f"its data names several images ({some_of(candidates)}), but a task can have only one"
        )
    return fields[candidates[0]]


def _pages_of(draft: Draft, task: _Task) -> list[_Page]:
    submitted = [
        one for one in task.annotations or task.completions if not (one.was_cancelled or one.skipped)
    ]
    if not submitted:
        for image in _images_of(task, []):
            draft.report(Kind.UNANNOTATED_IMAGE, f"{draft.source}: {image}")
        return []
    # Of equals, the last in the file is the latest.
    chosen = max(
        submitted[::-1], key=lambda one: (bool(one.ground_truth), str(one.updated_at or one.created_at))
    )
    results = [result for result in chosen.result or () if _is_region(result.value)]
    images = _images_of(task, results)
    if len(submitted) > 1:
        used = "the one marked as ground truth" if chosen.ground_truth else "the latest"
        draft.report(Kind.SEVERAL_ANNOTATIONS, f"{draft.source}: {images[0]}: {used} of {len(submitted)}")
    document = images[0] if len(images) > 1 else ""
    pages = [_Page(image, document, []) for image in images]
    for result in results:
        pages[_page_index(result, len(pages))].results.append(result)
    return pages


def _is_region(shape: _Shape | None) -> bool:
    """Tells a region from a choice or a text that describes the whole task."""
    if shape is None:
        return False
    return shape.format == "rle" or any(value is not None for value in (shape.x, shape.y, shape.points))


def _page_index(result: _Result, page_count: int) -> int:
    if page_count == 1:
        return 0
    index = result.item_index
    if index is None and result.value is not None:
        index = result.value.item_index
    if index is None and (repeated := re.search(r"_(\d{1,6})$", result.to_name)):
        index = int(repeated[1])  # A Repeater numbers its controls.
    if index is None:
        raise ValueError(
            "has several pages, and a region does not say which it is on; export JSON, not JSON-MIN"
        )
    if not 0 <= index < page_count:
        raise ValueError(f"a region is on item {index}, but there are {page_count} pages")
    return index


def _add_page(draft: Draft, page: _Page, file: str) -> None:
    index = draft.add_page(file, next(_stated_sizes(page.results), (0, 0)), page.document)
    shapes = [result.value for result in page.results if result.value is not None]
    used = set()
    for shape in shapes:
        if shape.classes and (corners := _corners(shape, *draft.sizes[index])):
            used.add(shape.geometry)
            for name in shape.classes:
                draft.add_box(index, name, corners)
    for _ in {shape.geometry for shape in shapes} - used:
        draft.report(Kind.UNUSED_SHAPE, f"{draft.source}: a region on {page.image}")


def _stated_sizes(results: list[_Result]) -> Iterator[tuple[float, float]]:
    for result in results:
        for holder in (result, result.value):
            # Label Studio writes 1 by 1 where the image had not loaded yet.
            if holder and holder.original_width and holder.original_height and holder.original_width > 1:
                yield holder.original_width, holder.original_height


def _corners(shape: _Shape, page_width: int, page_height: int) -> Corners | None:
    """Returns the upright box in pixels, or None for a key point or a brush mask."""
    across = page_width / 100
    down = page_height / 100
    if shape.points and len(shape.points) > 1:
        return box_around([value for x, y in shape.points for value in (x * across, y * down)])
    if shape.x is None or shape.y is None:
        return None
    x = shape.x * across
    y = shape.y * down
    degrees = shape.rotation or 0
    if shape.radius_x is not None and shape.radius_y is not None:
        return box_around_ellipse(x, y, shape.radius_x * across, shape.radius_y * down, degrees)
    if shape.width is None or shape.height is None:
        return None
    # Label Studio turns a rectangle about its top left corner, in pixels.
    return box_around_rotated((x, y, x + shape.width * across, y + shape.height * down), degrees, (x, y))
