"""`sparsedoc train`, which is also `train_net.py`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sparsedoc.cli.options import Classes, ClassMap, Images, Rename, Settings
from sparsedoc.common.extras import require_detectron2


def train(
    settings: Settings = None,
    config_file: Annotated[
        str | None, Option(metavar="FILE", help="Such as configs/custom/srcnn_tiny.yaml.")
    ] = None,
    train: Annotated[
        list[str] | None, Option(metavar="PATH", help="Training pages. May be repeated.")
    ] = None,
    val: Annotated[
        list[str] | None, Option(metavar="PATH", help="Validation pages; otherwise cut from --train.")
    ] = None,
    test: Annotated[
        list[str] | None, Option(metavar="PATH", help="Pages to score the final model on.")
    ] = None,
    output: Annotated[Path | None, Option(metavar="DIR", help="Where the model and results go.")] = None,
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
    class_map: ClassMap = None,
    minutes: Annotated[float | None, Option(min=0.001, help="Fit the schedule to this much time.")] = None,
    eval_only: Annotated[
        bool, Option("--eval-only", help="Score MODEL.WEIGHTS, or the model in --output.")
    ] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --output.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run in --output.")] = False,
    num_gpus: Annotated[int, Option(min=0, help="Processes on each machine: one a GPU, or on the CPU.")] = 1,
    num_machines: Annotated[int, Option(min=1, help="Machines that train together.")] = 1,
    machine_rank: Annotated[int, Option(min=0, help="This machine's number, from 0.")] = 0,
    dist_url: Annotated[str, Option(metavar="URL", help="tcp://HOST:PORT of machine 0.")] = "auto",
) -> None:
    """Train a detector, or evaluate one."""
    require_detectron2()
    from sparsedoc.engine.runs import run_job
    from sparsedoc.engine.training_job import TrainingJob

    overrides = list(settings or [])
    if num_gpus == 0:
        overrides = ["MODEL.DEVICE", "cpu", *overrides]
    run_job(
        TrainingJob(
            config_file=config_file,
            overrides=overrides,
            train=train or (),
            val=val or (),
            test=test or (),
            output=output,
            images=images,
            classes=classes or (),
            rename=rename or (),
            class_map=class_map or (),
            minutes=minutes,
            eval_only=eval_only,
            resume=resume,
            overwrite=overwrite,
            num_gpus=max(num_gpus, 1),
            num_machines=num_machines,
            machine_rank=machine_rank,
            dist_url=dist_url,
        )
    )
