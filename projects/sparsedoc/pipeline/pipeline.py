"""The list of stages, and running it over many pages."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass

from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.document import LEAST_RENDERED_SIDE, PageRef
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.page import Page
from sparsedoc.pipeline.selection import Selection
from sparsedoc.pipeline.stages.check_fonts import check_fonts
from sparsedoc.pipeline.stages.detect import Detect
from sparsedoc.pipeline.stages.select import Select
from sparsedoc.pipeline.state import PageState, Stage


def default_stages(runtime: Runtime, selection: Selection) -> list[Stage]:
    """Returns the stages that `predict` runs, in order. A new stage is one more line here."""
    return [
        check_fonts,
        Detect(runtime, selection.thresholds),
        Select(selection.wanted),
    ]


@dataclass(frozen=True)
class Pipeline:
    """Stages, and the models that they use. The Python API, `predict` and Ray all run one of these."""

    stages: Sequence[Stage]
    runtimes: Sequence[Runtime]  # They decide how large pages are read, and how many are in work at once.

    @classmethod
    def for_model(cls, runtime: Runtime, selection: Selection) -> "Pipeline":
        """Returns the default pipeline around one model."""
        return cls(default_stages(runtime, selection), [runtime])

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
        long_limit = max(runtime.card.long_limit for runtime in self.runtimes)

        def scale(*sides: float) -> float:
            rendered = max(short_side, LEAST_RENDERED_SIDE)
            return min(rendered / min(sides), max(long_limit, 2 * rendered) / max(sides))

        return PageState(*page.document.read_with_text(page.number, scale, short_side))

    def finish(self, page: PageRef, state: PageState) -> Page:
        """Takes a page that has been read through the stages."""
        width = state.picture.width
        height = state.picture.height
        for stage in self.stages:
            state = stage(state)
        return Page(
            page.document.source,
            page.number,
            width,
            height,
            page.document.unit,
            state.objects,
            warnings=state.warnings,
            _document=page.document,
            _classes=[name for runtime in self.runtimes for name in runtime.card.classes],
        )
