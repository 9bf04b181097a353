"""The order of the training pages, as a pure function of the seed and the step."""

import math

import numpy as np


class BatchOrder:
    """The indices of each step's pages. Any step can be asked for, so resuming needs no saved state."""

    def __init__(self, groups: np.ndarray, batch_size: int, seed: int) -> None:
        """Prepares the order of as many pages as `groups` has entries.

        Args:
            groups: a number for each page. Pages of one group are batched together where possible.
        """
        self.groups = groups
        self.batch_size = batch_size
        self.seed = seed
        self.steps_per_epoch = math.ceil(len(groups) / batch_size)
        self._epoch = -1
        self._batches = np.empty(0)

    def __getitem__(self, step: int) -> list[int]:
        epoch, position = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._batches = self._shuffled(epoch)
            self._epoch = epoch
        return self._batches[position].tolist()

    def _shuffled(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, epoch])
        # Every page comes once, and a few come again to fill the last batch.
        pages = np.resize(random.permutation(len(self.groups)), self.steps_per_epoch * self.batch_size)
        pages = pages[np.argsort(self.groups[pages], kind="stable")]
        return random.permutation(pages.reshape(-1, self.batch_size))
