"""`sparsedoc evaluate` and `sparsedoc compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparsedoc.cli.application import prepare_process
from sparsedoc.cli.options import Bare, Classes, ClassMap, Images, Rename
from sparsedoc.common.errors import InputError


def evaluate(
    truth: Annotated[str, Option(metavar="PATH", help="The labelled pages.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets results.json and report.html.")],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model.safetensors, an .onnx, or starter.")
    ] = None,
    detections: Annotated[
        Path | None, Option(metavar="FILE", help="COCO results (.json), or pages (.jsonl).")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="For F1 on --detections; default 0.5, or 0 for .jsonl.")
    ] = None,
    bare: Bare = False,
    class_map: ClassMap = None,
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier evaluation in --out.")] = False,
) -> None:
    """Score what a model predicts, or any tool's detections, and explain the mistakes."""
    if (model is None) == (detections is None):
        raise InputError("give either --model or --detections")
    if model is not None and threshold is not None:
        raise InputError("--threshold is for --detections; a model brings its own")
    from dataset_registry.class_choice import ClassChoice, name_pairs
    from sparsedoc.evaluation.inputs.model_detections import evaluate_model
    from sparsedoc.evaluation.inputs.outside_detections import evaluate_file
    from sparsedoc.evaluation.results import evaluation_folder, write_results
    from sparsedoc.inference.loading import model_file

    folder = evaluation_folder(out, overwrite)
    choice = ClassChoice.parse(classes or (), rename or ())
    mapping = name_pairs(class_map or ())
    if detections is not None:
        evaluation = evaluate_file(detections, truth, images, choice, mapping, threshold)
    else:
        file = model_file(model)
        prepare_process(file)
        evaluation = evaluate_model(file, truth, images, choice, mapping, bare)
    with folder.locked():
        write_results(folder, {"test": evaluation})


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Output folders of training or evaluation.")],
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this one, such as test.")] = None,
    resamples: Annotated[int, Option(min=20)] = 1000,
) -> None:
    """Set runs side by side, with bootstrap intervals over pages."""
    from sparsedoc.evaluation.bootstrap import compare_runs

    print(compare_runs(runs, dataset, resamples))
