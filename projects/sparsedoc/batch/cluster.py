"""The same job on Ray Data. Workers need the inputs, the model and the output folder at the same paths."""

import logging
import os
import pickle
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from sparsedoc.batch.worker import Outcome, Task, Worker
from sparsedoc.common.errors import InputError, first_line
from sparsedoc.inference.detector import Detector
from sparsedoc.inference.loading import Machine, is_exported, load_runtime

_PAGES_PER_CHUNK = 16


class _Actor:
    def __init__(self, worker: Worker, model: Path, machine: Machine) -> None:
        self.worker, self.detector = worker, Detector(load_runtime(model, machine))

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"outcomes": pickle.dumps(list(self.worker.run(self.detector, pickle.loads(row["tasks"]))))}


def run_on_ray(
    address: str, worker: Worker, model: Path, machine: Machine, tasks: Iterable[Task]
) -> Iterator[Outcome]:
    remaining = iter(tasks)
    chunks = [
        {"tasks": pickle.dumps(chunk)}
        for chunk in iter(lambda: list(islice(remaining, _PAGES_PER_CHUNK)), [])
    ]
    if not chunks:
        return
    ray = _connect(address)
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        resources, cores = ray.cluster_resources(), machine.threads or 1
        wants_gpus = machine.device.startswith("cuda") or (
            machine.device == "auto" and not is_exported(model)
        )
        gpus = int(resources.get("GPU", 0)) if wants_gpus else 0
        actors = min(len(chunks), gpus or max(1, int(resources.get("CPU", 1)) // cores))
        done = ray.data.from_items(chunks, override_num_blocks=len(chunks)).map(
            _Actor,
            fn_constructor_args=(worker, model.absolute(), replace(machine, threads=cores)),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=actors, initial_size=actors),
            num_cpus=cores,
            num_gpus=min(gpus, 1),
        )
        for batch in done.iter_batches(batch_size=None, prefetch_batches=0):
            for outcomes in batch["outcomes"]:
                yield from pickle.loads(outcomes)
    except ray.exceptions.RayError as error:
        raise InputError(f"a Ray worker failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":  # Whoever reaches a Ray instance can run code in it.
        os.environ |= {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Listens on the loopback address only, on Linux too.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
    import ray.data

    try:
        # Even with usage reports off, a new instance's API server calls cloud metadata services.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: cannot connect ({first_line(error)})") from error
    return ray
