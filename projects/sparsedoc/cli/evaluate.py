"""`sparsedoc evaluate` and `sparsedoc compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparsedoc.cli.options import Classes, ClassMap, Images, Rename
from sparsedoc.common.errors import InputError
from sparsedoc.common.extras import require_detectron2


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
    class_map: ClassMap = None,
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier evaluation in --out.")] = False,
) -> None:
    """Score a model, or any tool's detections, and explain the mistakes."""
    if (model is None) == (detections is None):
        raise InputError("give either --model or --detections")
    if model is not None and threshold is not None:
        raise InputError("--threshold is for --detections; a model brings its own")
    from dataset_registry.class_choice import ClassChoice, name_pairs
    from sparsedoc.evaluation.inputs.model_detections import evaluate_exported
    from sparsedoc.evaluation.inputs.outside_detections import evaluate_file
    from sparsedoc.evaluation.results import evaluation_folder, write_results
    from sparsedoc.inference.loading import is_exported, model_file

    folder = evaluation_folder(out, overwrite)
    scope = truth, images, ClassChoice.parse(classes or (), rename or ()), name_pairs(class_map or ())
    if detections is not None or is_exported(model := model_file(model)):
        evaluation = (
            evaluate_file(detections, *scope, threshold) if detections else evaluate_exported(model, *scope)
        )
        with folder.locked():
            return write_results(folder, {"test": evaluation})
    require_detectron2()
    from sparsedoc.engine.runs import run_job
    from sparsedoc.engine.training_job import TrainingJob

    run_job(
        TrainingJob(
            overrides=["MODEL.WEIGHTS", str(model)],
            test=[truth],
            output=out,
            images=images,
            classes=classes or (),
            rename=rename or (),
            class_map=class_map or (),
            eval_only=True,
            overwrite=overwrite,
        )
    )


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Output folders of training or evaluation.")],
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this one, such as test.")] = None,
    resamples: Annotated[int, Option(min=20)] = 1000,
) -> None:
    """Set runs side by side, with bootstrap intervals over pages."""
    from sparsedoc.evaluation.bootstrap import compare_runs

    print(compare_runs(runs, dataset, resamples))
