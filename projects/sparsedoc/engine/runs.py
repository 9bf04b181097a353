"""The entry point of `sparsedoc train`, which starts a training run or an evaluation in each process."""

from detectron2.utils import comm

from sparsedoc.common.messages import show_messages
from sparsedoc.engine.evaluation_run import evaluate
from sparsedoc.engine.launch import launch
from sparsedoc.engine.machine import tune_process
from sparsedoc.engine.settings import job_config
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.engine.training_run import train


def run_job(job: TrainingJob) -> None:
    """Does what `train_net.py` does, in as many processes as the job asks for."""
    launch(_run_process, job, use_gpus=job_config(job).MODEL.DEVICE != "cpu")


def _run_process(job: TrainingJob) -> None:
    tune_process()
    show_messages(quiet=not comm.is_main_process())
    if job.eval_only:
        evaluate(job)
    else:
        train(job)
