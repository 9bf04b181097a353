"""The same job on Ray Data. Workers need the inputs and the model at the same paths."""

import logging
import os
import pickle
import secrets
import site
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

from sparsedoc.batch.options import PredictionJob
from sparsedoc.batch.worker import Outcome, Task, Worker
from sparsedoc.common.errors import InputError, first_line
from sparsedoc.documents.pdf import PdfFile
from sparsedoc.inference.loading import is_exported, load_runtime
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.pipeline.selection import Selection
from sparsedoc.schema.model_card import ModelCard

_PAGES_PER_CHUNK = 16


class _Actor:
    """Holds the model in one of Ray's processes."""

    def __init__(self, job: PredictionJob, selection: Selection) -> None:
        runtime = load_runtime(job.model, job.machine)
        self._worker = Worker(Pipeline.for_model(runtime, selection, job.bare), job.outputs)
        self._password = job.password

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        tasks = pickle.loads(row["tasks"])
        for task in tasks:
            if isinstance(task.page.document, PdfFile):
                task.page.document.password = self._password  # Pickling has left it out.
        return {"outcomes": pickle.dumps(list(self._worker.run(tasks)))}


def _read_card(job: PredictionJob) -> ModelCard | InputError:
    try:
        return load_runtime(job.model, job.machine).card
    except InputError as error:
        return error


class RayWorker:
    """Does on a cluster what `Worker` does here. This process never loads the model, so it needs no GPU."""

    def __init__(self, job: PredictionJob) -> None:
        cores = job.machine.threads or 1
        self._job = replace(job, model=job.model.absolute(), machine=replace(job.machine, threads=cores))
        with ExitStack() as stack:
            self._ray = stack.enter_context(_connection(str(job.ray)))
            self._resources = {"num_cpus": cores, "num_gpus": int(self._wants_gpu())}
            with self._explained():
                card = self._ray.get(
                    self._ray.remote(_read_card).options(**self._resources).remote(self._job)
                )
            if isinstance(card, InputError):
                raise card
            self.selection = Selection.from_card(card, job.classes, job.threshold)
            self.close = stack.pop_all().close

    def run(self, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        """Yields an outcome for each task, in order."""
        chunks = [{"tasks": pickle.dumps(chunk)} for chunk in batched(tasks, _PAGES_PER_CHUNK)]
        if not chunks:
            return
        data = self._ray.data
        context = data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        # The pool starts with what the cluster has now, and grows with the cluster.
        pool = data.ActorPoolStrategy(
            min_size=1, max_size=len(chunks), initial_size=min(len(chunks), self._present_capacity())
        )
        with self._explained():
            done = data.from_items(chunks, override_num_blocks=len(chunks)).map(
                _Actor, fn_constructor_args=(self._job, self.selection), compute=pool, **self._resources
            )
            for batch in done.iter_batches(batch_size=None, prefetch_batches=0):
                for outcomes in batch["outcomes"]:
                    yield from pickle.loads(outcomes)

    def _wants_gpu(self) -> bool:
        device = self._job.machine.device
        has_gpus = self._ray.cluster_resources().get("GPU", 0) > 0
        if not device.startswith("cuda"):
            return device == "auto" and has_gpus and not is_exported(self._job.model)
        if not has_gpus and self._job.ray == "local":
            raise InputError("--device cuda: Ray sees no GPU on this machine")
        if not has_gpus:
            logging.getLogger(__name__).warning("The cluster has no GPU yet; waiting for one to join.")
        return True

    def _present_capacity(self) -> int:
        present = self._ray.cluster_resources()
        if self._resources["num_gpus"]:
            return max(1, int(present.get("GPU", 0)))
        return max(1, int(present.get("CPU", 0)) // self._resources["num_cpus"])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._ray.exceptions.RayError as error:
            raise InputError(f"a Ray worker failed: {str(error).strip().splitlines()[-1]}") from error


@contextmanager
def _connection(address: str) -> Iterator[Any]:
    """Yields the `ray` module, connected to a cluster or to a new local instance."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with ExitStack() as stack:
        if address == "local":
            stack.enter_context(_private_instance_settings())
        import ray.data

        try:
            ray.init(address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"--ray {address}: cannot connect ({first_line(error)})") from error
        stack.callback(ray.shutdown)
        yield ray


@contextmanager
def _private_instance_settings() -> Iterator[None]:
    """Sets the environment in which a local instance neither listens to nor calls other machines."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        # Even with usage reports off, a new instance asks cloud metadata services where it runs,
        # unless this file in its home folder says so.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        os.environ |= {
            "PYTHONUSERBASE": site.getuserbase(),
            "HOME": home,
            "USERPROFILE": home,
            # Whoever reaches a Ray instance can run code in it.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Listens on the loopback address only, on Linux too.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)
