"""Exporting from start to end. Nothing is written unless it agrees with PyTorch."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError

from dataset_registry import ReadOptions, read_dataset
from dataset_registry.builtin import BUILTIN
from sparsedoc import starter
from sparsedoc.common.errors import InputError, first_line
from sparsedoc.common.files import atomic_file
from sparsedoc.common.output_folder import check_file_replaceable
from sparsedoc.documents.document import PageRef
from sparsedoc.documents.finding import find_files
from sparsedoc.documents.labelled import split_reference
from sparsedoc.documents.opening import open_document
from sparsedoc.documents.resizing import fitted
from sparsedoc.export.agreement import EXACT, QUANTISED, agreeing_share
from sparsedoc.export.graph import trace
from sparsedoc.export.quantising import quantise
from sparsedoc.inference.exported import CARD_KEY
from sparsedoc.inference.loading import Machine, is_exported, load_runtime
from sparsedoc.inference.pytorch import PyTorchRuntime
from sparsedoc.modeling import SparseRCNN
from sparsedoc.pipeline.pipeline import Pipeline

logger = logging.getLogger(__name__)
CALIBRATION_PAGES = 32
_MAX_PARAMETERS = 500_000_000  # One ONNX file holds 2 GiB.


def export_model(source: Path, out: Path, calibration: Sequence[str] = (), overwrite: bool = False) -> None:
    """Writes a model as an ONNX file. With paths of pages for `calibration`, it is quantised."""
    check_file_replaceable(out, overwrite, _has_card)
    reference = _exportable(source)
    pages = _sample(reference, calibration or [str(starter.SAMPLE)])
    with tempfile.TemporaryDirectory() as folder:
        logger.info("Tracing %s", source)
        try:
            content = onnx_file(reference, pages if calibration else ())
        except torch.onnx.OnnxExporterError as error:
            raise InputError(
                f"{source}: its backbone cannot be exported ({first_line(error.__cause__ or error)})"
            ) from error
        candidate = Path(folder, out.name)
        candidate.write_bytes(content)
        exported = load_runtime(candidate, Machine(device="cpu", precision="float32"))
    # Other sizes and batches than were traced.
    last = pages[-1]
    pair = np.stack([last, last[::-1]])[:, : len(last) * 2 // 3 + 1]
    batches = [*(page[None] for page in pages[::2]), pair]
    tolerance = QUANTISED if calibration else EXACT
    share = agreeing_share(reference, exported, map(np.ascontiguousarray, batches), tolerance)
    if share < tolerance.least_share:
        advice = "; export without --int8, or calibrate on more typical pages" if calibration else ""
        raise InputError(
            f"{out}: not written, because only {share:.0%} of its detections agree with PyTorch's{advice}"
        )
    with atomic_file(out) as file:
        file.write(content)
    logger.info(
        "%s: %.0f MB; %.0f%% of its detections agree with PyTorch's", out, len(content) / 1e6, 100 * share
    )


def onnx_file(runtime: PyTorchRuntime, calibration: Sequence[np.ndarray]) -> bytes:
    """Returns the graph with its card, quantised if there are pages at the model's size to calibrate on."""
    model = trace(runtime.model, runtime.image_format, runtime.card.short_side)
    if calibration:
        logger.info("Calibrating on %d pages", len(calibration))
        model = quantise(model, calibration)
    onnx.helper.set_model_props(model, {CARD_KEY: runtime.card.to_json()})
    return model.SerializeToString()


def _has_card(file: Path) -> bool:
    try:
        model = onnx.load(file, load_external_data=False)
    except DecodeError:
        return False
    return any(entry.key == CARD_KEY for entry in model.metadata_props)


def _exportable(source: Path) -> PyTorchRuntime:
    if is_exported(source):
        raise InputError(f"{source}: is already exported; give the model.safetensors that it came from")
    runtime = PyTorchRuntime.load(source, "cpu", "float32")
    if not isinstance(runtime.model, SparseRCNN):
        raise InputError(
            f"{source}: only Sparse R-CNN can be exported. sparsedoc predict runs this file as it is"
        )
    if sum(parameter.numel() for parameter in runtime.model.parameters()) > _MAX_PARAMETERS:
        raise InputError(f"{source}: is over the limit of {_MAX_PARAMETERS:,} parameters for one ONNX file")
    return runtime


def _sample(runtime: PyTorchRuntime, paths: Sequence[str]) -> list[np.ndarray]:
    """Returns pages from all over the documents, at the model's size."""
    files = [file for path in paths for file in _page_files(path)]
    documents = [open_document(file) for file in _spread(files)]
    pages = [
        PageRef(document, number) for document in documents for number in range(1, document.page_count() + 1)
    ]
    reader = Pipeline([], [runtime])
    card = runtime.card
    return [fitted(reader.read(page).picture, card.short_side, card.long_limit) for page in _spread(pages)]


def _page_files(path: str) -> Sequence[str]:
    if path in BUILTIN or path.lower().endswith(
        (".json", ".csv", ".yaml", ".yml", ".xml", ".zip", ".parquet")
    ):
        references = read_dataset(path, ReadOptions(), "train").pages.files
        return list(dict.fromkeys(split_reference(reference)[0] for reference in references))
    return find_files(path)


def _spread(items: list) -> list:
    count = min(len(items), CALIBRATION_PAGES)
    return [items[index * len(items) // count] for index in range(count)]
