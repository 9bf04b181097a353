"""What the user asked of `sparsedoc predict`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sparsedoc.documents.page_ranges import PageRanges
from sparsedoc.documents.pdf import DEFAULT_TIMEOUT
from sparsedoc.inference.loading import Machine
from sparsedoc.pipeline.selection import Threshold
from sparsedoc.writers.outputs import Outputs


@dataclass(frozen=True)
class PredictionJob:
    """The command's arguments; docs/predicting.md explains them."""

    inputs: Sequence[str]
    model: Path
    out: Path
    pages: PageRanges = field(default_factory=PageRanges)
    password: str | None = field(default=None, repr=False)
    classes: Sequence[str] | None = None
    threshold: Threshold = None
    outputs: Outputs = field(default_factory=Outputs)
    machine: Machine = field(default_factory=Machine)
    ray: str | None = None
    overwrite: bool = False
    timeout: float = DEFAULT_TIMEOUT
    bare: bool = False
