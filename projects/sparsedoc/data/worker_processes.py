"""Preparing batches in processes, for a GPU that learns from hundreds of pages a second.

At that rate, threads would take the interpreter lock from the one that launches the GPU's work.
"""

import pickle
from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from sparsedoc.common.errors import InputError
from sparsedoc.modeling.batching import Page


class _PackedBatch(NamedTuple):
    """A batch with one tensor, since each tensor crosses between processes as a file of its own."""

    pixels: Tensor
    pickled_pages: bytes  # Each page has its image's shape in place of the image.


class _Batches(torch.utils.data.Dataset):
    def __init__(self, load: Callable[[Any], list[Page]]) -> None:
        self.load = load

    def __getitem__(self, plan: Any) -> _PackedBatch | InputError:
        try:
            pages = self.load(plan)
        except InputError as error:  # If it were raised, PyTorch would put a traceback into its message.
            return error
        images = [page["image"].permute(1, 2, 0) for page in pages]
        described = [page | {"image": image.shape} for page, image in zip(pages, images, strict=True)]
        return _PackedBatch(torch.cat([image.flatten() for image in images]), pickle.dumps(described))


def load_in_processes(
    load: Callable[[Any], list[Page]], plans: Iterable[Any], processes: int
) -> Generator[list[Page], None, None]:
    """Yields `load(plan)` for each plan, in order. The processes work ahead."""
    loader = DataLoader(
        _Batches(load),
        batch_size=None,
        sampler=plans,
        num_workers=processes,
        pin_memory=torch.cuda.is_available(),
    )
    for batch in loader:
        if isinstance(batch, InputError):
            raise batch
        pages = pickle.loads(batch.pickled_pages)
        images = batch.pixels.split([page["image"].numel() for page in pages])
        yield [
            page | {"image": image.view(page["image"]).permute(2, 0, 1)}
            for page, image in zip(pages, images, strict=True)
        ]
