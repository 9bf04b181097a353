"""The list of stages, and running it over many pages."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace

from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.document import LEAST_RENDERED_SIDE, PageRef
from sparsedoc.documents.images import Picture
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.page import Page
from sparsedoc.pipeline.selection import Selection
from sparsedoc.pipeline.stages.check_fonts import check_fonts
from sparsedoc.pipeline.stages.detect import Detect
from sparsedoc.pipeline.stages.fit_text import FitText
from sparsedoc.pipeline.stages.link import link
from sparsedoc.pipeline.stages.order import order
from sparsedoc.pipeline.stages.orient import orient
from sparsedoc.pipeline.stages.reframe import Reframe
from sparsedoc.pipeline.stages.select import Select
from sparsedoc.pipeline.stages.snap import Snap
from sparsedoc.pipeline.stages.straighten import restore, straighten
from sparsedoc.pipeline.stages.tile import tile
from sparsedoc.pipeline.state import PageState, Stage

_LONGEST_RENDERED_SIDE = 60_000  # pixels


def default_stages(runtime: Runtime, selection: Selection) -> list[Stage]:
    """Returns the stages that `predict` runs, in order. A new stage is one more line here."""
    return [
        check_fonts,
        orient,
        straighten,
        tile,
        Detect(runtime, selection.thresholds),
        Reframe(runtime, selection.thresholds),
        Snap(runtime.card.snap),
        FitText(runtime.card, selection.thresholds),
        *([order, link] if runtime.card.reading_order else []),
        restore,
        Select(selection.wanted),
    ]


def bare_stages(runtime: Runtime, selection: Selection) -> list[Stage]:
    """Returns the stages that give the model's own boxes from one look at the page, as training scores it."""
    return [
        check_fonts,
        Detect(runtime, selection.thresholds, splits_full_looks=False),
        Select(selection.wanted),
    ]


@dataclass(frozen=True)
class Pipeline:
    """Stages, and the models that they use. The Python API, `predict` and Ray all run one of these."""

    stages: Sequence[Stage]
    runtimes: Sequence[Runtime]  # They decide how large pages are read, and how many are in work at once.

    @classmethod
    def for_model(cls, runtime: Runtime, selection: Selection, bare: bool = False) -> "Pipeline":
        """Returns the default pipeline around one model, or with `bare` the model alone."""
        stages = bare_stages if bare else default_stages
        return cls(stages(runtime, selection), [runtime])

    @property
    def pages_in_flight(self) -> int:
        """How many pages keep all the models busy."""
        return max(runtime.pages_in_flight for runtime in self.runtimes)

    def run(self, pages: Iterable[PageRef]) -> Generator[Page, None, None]:
        """Yields the pages' results in order, working only a few ahead."""
        return prefetch_map(self.process, pages, self.pages_in_flight)

    def process(self, page: PageRef) -> Page:
        """Returns one page's result. A page that cannot be read raises `InputError`."""
        return self.finish(page, self.read(page))

    def read(self, page: PageRef) -> PageState:
        """Returns a page as the first stage gets it."""
        short_side = max(runtime.card.short_side for runtime in self.runtimes)
        rendered = max(short_side, LEAST_RENDERED_SIDE)

        def scale(*sides: float) -> float:
            return min(rendered / min(sides), _LONGEST_RENDERED_SIDE / max(sides))

        def read_larger(factor: float) -> Picture:
            seen_at = round(factor * short_side)
            return page.document.read(page.number, lambda *sides: factor * scale(*sides), seen_at)

        state = PageState.from_picture(*page.document.read_with_text(page.number, scale, short_side))
        return replace(state, read_larger=read_larger)

    def finish(self, page: PageRef, state: PageState) -> Page:
        """Takes a page that has been read through the stages."""
        for stage in self.stages:
            state = stage(state)
        return Page(
            page.document.source,
            page.number,
            state.picture.width,
            state.picture.height,
            page.document.unit,
            state.objects,
            warnings=state.warnings,
            _document=page.document,
            _classes=[name for runtime in self.runtimes for name in runtime.card.classes],
        )
