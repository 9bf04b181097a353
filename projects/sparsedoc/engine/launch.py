"""Starting one process, several, or joining those that `torchrun` started.

Detectron2 0.6's own `launch` needs CUDA, and under `torchrun` starts unrelated trainings.
"""

import os
import signal
import tempfile
from collections.abc import Callable
from datetime import timedelta
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from detectron2.utils import comm

from sparsedoc.common.errors import InputError, StoppedBySignal
from sparsedoc.common.signals import handling_stop_signals
from sparsedoc.engine.training_job import TrainingJob
from sparsedoc.modeling.library_internals import group_ranks_by_machine

_TIMEOUT = timedelta(minutes=30)


def launch(main: Callable[[TrainingJob], None], job: TrainingJob, use_gpus: bool) -> None:
    """Calls `main` in each of the job's processes, with `torch.distributed` set up if there are several."""
    backend = "nccl" if use_gpus and torch.cuda.is_available() else "gloo"
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "LOCAL_RANK" in os.environ:
        rank = int(os.environ["RANK"])
        ranks = int(os.environ["WORLD_SIZE"])
        per_machine = int(os.environ.get("LOCAL_WORLD_SIZE", ranks))
        _run_rank(main, job, backend, "env://", rank, ranks, per_machine)
    elif job.num_gpus * job.num_machines > 1:
        _spawn(main, job, backend)
    else:
        main(job)


def _spawn(main: Callable[[TrainingJob], None], job: TrainingJob, backend: str) -> None:
    if job.num_machines > 1 and job.dist_url == "auto":
        raise InputError("--num-machines needs --dist-url tcp://HOST:PORT, naming the machine of rank 0")
    if job.machine_rank >= job.num_machines:
        raise InputError(f"--machine-rank must be below --num-machines ({job.num_machines})")
    failures = mp.get_context("spawn").SimpleQueue()
    with tempfile.TemporaryDirectory() as folder:
        url = Path(folder, "rendezvous").as_uri() if job.dist_url == "auto" else job.dist_url
        ranks = mp.spawn(_spawned, (main, job, backend, url, failures), nprocs=job.num_gpus, join=False)

        def pass_on(number: int) -> None:
            for process in ranks.processes:
                if process.is_alive():
                    os.kill(process.pid, number)

        with handling_stop_signals(pass_on):
            try:
                while not ranks.join(grace_period=5):
                    pass
            except (mp.ProcessExitedException, mp.ProcessRaisedException) as error:
                if not failures.empty():
                    raise failures.get() from None
                if isinstance(error, mp.ProcessExitedException):
                    raise InputError(f"{error}; --resume goes on from the last checkpoint") from None
                raise


def _spawned(
    local_rank: int,
    main: Callable[[TrainingJob], None],
    job: TrainingJob,
    backend: str,
    url: str,
    failures: SimpleQueue,
) -> None:
    # Until training handles it: stop without a traceback for each rank.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        rank = job.machine_rank * job.num_gpus + local_rank
        ranks = job.num_machines * job.num_gpus
        _run_rank(main, job, backend, url, rank, ranks, job.num_gpus)
    except (InputError, StoppedBySignal) as error:
        failures.put(error)  # The parent reports it once, however many ranks met it.
        raise SystemExit(1) from None


def _run_rank(
    main: Callable[[TrainingJob], None],
    job: TrainingJob,
    backend: str,
    url: str,
    rank: int,
    ranks: int,
    per_machine: int,
) -> None:
    if backend == "nccl":
        if per_machine > torch.cuda.device_count():
            raise InputError(
                f"{per_machine} processes need as many GPUs, but PyTorch sees {torch.cuda.device_count()}"
            )
        torch.cuda.set_device(rank % per_machine)
    dist.init_process_group(backend, url, timeout=_TIMEOUT, world_size=ranks, rank=rank)
    group_ranks_by_machine(per_machine)
    main(job)
    comm.synchronize()
    dist.destroy_process_group()
