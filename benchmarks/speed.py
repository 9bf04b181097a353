"""Times a training step and evaluation beside MMDetection, each in a fresh process.

./run python -m benchmarks.speed [NAME...] [--float32] [--device cuda]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peer
from benchmarks.drawn_pages import write_drawn_pages
from benchmarks.families import FAMILIES, Family
from sparsedoc.messages import text_table

HEIGHT, WIDTH = 1035, 800


def compare(family: Family, options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    checkpoint = folder / "weights.pth"
    annotations = write_drawn_pages(folder, options.pages, seed=0, size=(WIDTH, HEIGHT))
    tasks = {
        "training": ("time_training", {"sizes": [[HEIGHT, WIDTH]] * 2, "repeats": options.steps}),
        "evaluation": ("time_evaluation", {"annotations": annotations, "repeats": 1}),
    }
    peer.call("mmdetection_side", "save_checkpoint", path=checkpoint, **family.peer())
    for task, (function, arguments) in tasks.items():
        theirs = peer.call("mmdetection_side", function, device=options.device, **family.peer(), **arguments)
        for precision in ("auto", "float32") if options.float32 else ("auto",):
            settings = family.overrides(device=options.device, precision=precision)
            ours = peer.call(
                "sparsedoc_side",
                function,
                config=family.config,
                settings=settings,
                checkpoint=checkpoint,
                **arguments,
            )
            seconds = [f"{side['seconds']:.3f}" for side in (theirs, ours)]
            memory = [f"{side['peak_gb']:.1f}" for side in (theirs, ours)]
            yield [task, precision, *seconds, f"{theirs['seconds'] / ours['seconds']:.1f}×", *memory]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", default=["srcnn_r50"], help=f"all, or any of {', '.join(FAMILIES)}"
    )
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--float32", action="store_true", help="also time sparsedoc in float32")
    parser.add_argument("--steps", type=int, default=3, help="timed training steps, of two pages each")
    parser.add_argument("--pages", type=int, default=10, help="pages to evaluate")
    options = parser.parse_args()
    print(peer.processor())
    for name in FAMILIES if options.names == ["all"] else options.names:
        with tempfile.TemporaryDirectory() as folder:
            header = [
                name,
                "precision",
                "MMDetection s",
                "sparsedoc s",
                "speed",
                "MMDetection GB",
                "sparsedoc GB",
            ]
            print(text_table(header, compare(FAMILIES[name], options, Path(folder))), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
