"""`sparsedoc predict`."""

import math
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sparsedoc.cli.application import prepare_process
from sparsedoc.cli.options import Bare, Device, Precision, Runtime, Threads
from sparsedoc.common.errors import InputError


def predict(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="PDFs, images and folders of them.")],
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="An .onnx, a model.safetensors or its folder.", show_default="starter"),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets detections.jsonl.")] = Path("out/predictions"),
    pages: Annotated[str | None, Option(metavar="1-3,7,10-", help="Of each document.")] = None,
    password: Annotated[
        str | None, Option(metavar="TEXT", envvar="SPARSEDOC_PASSWORD", help="For the PDFs that are locked.")
    ] = None,
    classes: Annotated[list[str] | None, Option(metavar="A,B", help="Report only these classes.")] = None,
    threshold: Annotated[
        list[str] | None, Option(metavar="[CLASS=]SCORE", help="In place of the model's own thresholds.")
    ] = None,
    overlays: Annotated[bool, Option("--overlays", help="Draw each page with its boxes.")] = False,
    crops: Annotated[bool, Option("--crops", help="Save an image of each object.")] = False,
    margin: Annotated[
        float, Option(min=0, metavar="N", help="Around crops: points in PDFs, else pixels.")
    ] = 0,
    dpi: Annotated[
        float, Option(min=10, max=2400, metavar="N", help="For crops and images from PDFs.")
    ] = 200,
    coco: Annotated[bool, Option("--coco", help="Write a dataset to correct and train on.")] = False,
    page_xml: Annotated[bool, Option("--page-xml", help="Write PAGE XML for each page.")] = False,
    write: Annotated[
        list[str] | None, Option(metavar="FORMAT,...", help="Formats by name, such as images or crops.")
    ] = None,
    timeout: Annotated[
        float, Option(min=0.1, max=86_400, metavar="SECONDS", help="Give up a page of a PDF after this long.")
    ] = 30,
    bare: Bare = False,
    device: Device = "auto",
    runtime: Runtime = "auto",
    precision: Precision = "auto",
    threads: Threads = 0,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier predictions in --out.")] = False,
) -> None:
    """Find the objects in documents. Run it again to go on after a stop or a failure."""
    from sparsedoc.batch import prediction_job
    from sparsedoc.batch.options import PredictionJob
    from sparsedoc.documents.page_ranges import PageRanges
    from sparsedoc.inference.loading import Machine, model_file
    from sparsedoc.writers.outputs import Outputs

    if not math.isfinite(margin + dpi + timeout):
        raise InputError("--margin, --dpi and --timeout take numbers")
    switches = {"overlays": overlays, "crops": crops, "coco": coco, "page_xml": page_xml}
    formats = [name for name, is_on in switches.items() if is_on] + _listed(write or [])
    job = PredictionJob(
        inputs=inputs,
        model=model_file(model),
        out=out,
        pages=PageRanges.parse(pages),
        password=password,
        classes=_listed(classes) if classes else None,
        threshold=dict(map(_threshold, _listed(threshold or []))),
        outputs=Outputs(formats, margin, dpi),
        machine=Machine(device, runtime, precision, threads),
        ray=ray,
        overwrite=overwrite,
        timeout=timeout,
        bare=bare,
    )
    if not ray:
        prepare_process(job.model)
    try:
        failures = prediction_job.predict(job).failures
    except KeyboardInterrupt:
        print("Stopped. The same command, without --overwrite, goes on from here.", file=sys.stderr)
        raise Exit(130) from None
    if failures:
        raise InputError(
            f"skipped {failures:,} of the files or pages, for the reasons above. The rest is done"
        )


def _listed(values: list[str]) -> list[str]:
    return [part for value in values for part in value.split(",")]


def _threshold(text: str) -> tuple[str | None, float]:
    name, _, score = text.rpartition("=")
    try:
        return name or None, float(score)
    except ValueError:
        raise InputError(f"--threshold takes a score such as 0.7 or table=0.7, not {text!r}") from None
