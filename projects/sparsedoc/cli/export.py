"""`sparsedoc export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparsedoc import starter
from sparsedoc.common.errors import InputError
from sparsedoc.common.extras import require_detectron2


def export(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A Sparse R-CNN's model.safetensors, its folder, or starter.")
    ],
    out: Annotated[Path, Option(metavar="FILE.onnx", help="The file to write.")],
    int8: Annotated[bool, Option("--int8", help="Quantise. Needs --calibrate.")] = False,
    calibrate: Annotated[
        list[str] | None, Option(metavar="PATH", help="Typical pages: documents, a folder or a dataset.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Write a model as one ONNX file, which runs without PyTorch or Detectron2."""
    if int8 != bool(calibrate):
        raise InputError("--int8 and --calibrate PATH go together")
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the name must end in .onnx")
    require_detectron2("exporting", "onnx", "onnxscript")
    from sparsedoc.export.exporting import export_model
    from sparsedoc.inference.loading import model_file

    export_model(model_file(model, starter.WEIGHTS), out, calibrate or (), overwrite)
