"""Batches, prepared ahead by threads.

Decoding and resizing release the interpreter lock, so threads keep up. Unlike worker processes
they add no copy of the dataset, need no shared memory, and cannot outlive a killed run.
"""

import itertools
import logging
from collections.abc import Generator, Sequence

import numpy as np
from detectron2.config import CfgNode
from detectron2.utils import comm

from dataset_registry import Dataset
from sparsedoc.common.class_names import class_positions
from sparsedoc.common.errors import InputError
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.data.mapper import PageMapper
from sparsedoc.data.sampler import BatchOrder
from sparsedoc.modeling.batching import Page

logger = logging.getLogger(__name__)
_MAX_UNREADABLE_IN_A_ROW = 5


class TrainingPages:
    """One or more datasets as an endless series of this rank's share of each batch."""

    def __init__(self, cfg: CfgNode, datasets: Sequence[Dataset], classes: Sequence[str]) -> None:
        repeats = cfg.DATASETS.REPEATS or [1] * len(datasets)
        self._datasets: list[Dataset] = []
        self._unlabelled: list[list[int]] = []
        for dataset, count in zip(datasets, repeats, strict=True):
            positions = class_positions(classes, dataset.classes)
            unlabelled = [index for index, position in enumerate(positions) if position < 0]
            self._datasets += [dataset.with_classes(classes)] * count
            self._unlabelled += [unlabelled] * count
        self._starts = np.cumsum([0, *map(len, self._datasets)])
        self._mapper = PageMapper(cfg, is_train=True)
        self._workers = cfg.DATALOADER.NUM_WORKERS
        self._one_size = cfg.INPUT.ONE_SIZE_PER_BATCH
        widths, heights = np.concatenate([dataset.pages.sizes for dataset in self._datasets]).T
        landscape = (widths > heights) & cfg.DATALOADER.ASPECT_RATIO_GROUPING
        self.order = BatchOrder(landscape, cfg.SOLVER.IMS_PER_BATCH, cfg.SEED)

    def batches(self, first_step: int) -> Generator[list[Page], None, None]:
        """Yields this rank's pages of each batch, from a step on."""
        rank = comm.get_rank()
        ranks = comm.get_world_size()

        def plan(step: int) -> list[tuple[int, int, int]]:
            whole_batch = [(step, slot, index) for slot, index in enumerate(self.order[step])]
            return whole_batch[rank::ranks]

        def load(share: list[tuple[int, int, int]]) -> list[Page]:
            return [self._load(step, slot, index) for step, slot, index in share]

        return prefetch_map(load, map(plan, itertools.count(first_step)), self._workers)

    def _load(self, step: int, slot: int, index: int, failures: int = 0) -> Page:
        """Returns a page, given its place in the step's batch and its index among all datasets' pages."""
        part = int(np.searchsorted(self._starts, index, side="right")) - 1
        record = self._datasets[part][index - self._starts[part]]
        # There is a seed for each page of the batch, and a last one for the size that they may share.
        step_seed = np.random.SeedSequence([self.order.seed, step])
        seeds = step_seed.generate_state(self.order.batch_size + 1).tolist()
        record |= {"seed": seeds[slot], "unlabelled_classes": self._unlabelled[part]}
        if self._one_size:
            record["size_seed"] = seeds[-1]
        try:
            return self._mapper(record)
        except InputError as error:
            # The check before training samples a large dataset. One bad page should not end days of work.
            if failures == _MAX_UNREADABLE_IN_A_ROW:
                raise
            # At this level every rank prints it, not only the first.
            logger.error("%s; training on the next page instead", error)
            return self._load(step, slot, (index + 1) % self._starts[-1], failures + 1)
