"""Times a training step and evaluation beside MMDetection, each in a fresh process.

./run python -m benchmarks.speed [NAME...] [--device cuda]
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import peer
from benchmarks.drawn_pages import write_drawn_pages
from benchmarks.families import FAMILIES
from benchmarks.tables import markdown

HEIGHT, WIDTH = 1035, 800


def compare(name: str, device: str, steps: int, pages: int, folder: Path) -> Iterator[list[str]]:
    family, checkpoint = FAMILIES[name], folder / "weights.pth"
    tasks = {
        "time_training": {"sizes": [[HEIGHT, WIDTH]] * 2, "repeats": steps},
        "time_evaluation": {
            "annotations": write_drawn_pages(folder, pages, seed=0, size=(WIDTH, HEIGHT)),
            "repeats": 1,
        },
    }
    peer.call("mmdetection_side", "save_checkpoint", path=checkpoint, **family.peer())
    theirs = [
        peer.call("mmdetection_side", task, device=device, **family.peer(), **own)
        for task, own in tasks.items()
    ]
    for precision in ("auto", "float32") if name == "srcnn_r50" else ("auto",):
        model = {
            "config": family.config,
            "settings": family.overrides(device=device, precision=precision),
            "checkpoint": checkpoint,
        }
        ours = [peer.call("sparsedoc_side", task, **model, **own) for task, own in tasks.items()]
        training, evaluation = (
            [f"{peers['seconds']:.2f}", f"{own['seconds']:.2f}", f"{peers['seconds'] / own['seconds']:.1f}×"]
            for peers, own in zip(theirs, ours, strict=True)
        )
        label = f"`{name}`" + (", ours in float32" if precision == "float32" else "")
        yield [label, *training, f"{theirs[0]['peak_gb']:.1f}, {ours[0]['peak_gb']:.1f}", *evaluation]


def table(names: Sequence[str] = (), device: str = "cpu", steps: int = 1, pages: int = 4) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            row for name in names or FAMILIES for row in compare(name, device, steps, pages, Path(folder))
        ]
    sides = ["Ours s", "Speed"]
    return markdown(
        [
            "Model",
            "Training: MMDetection s",
            *sides,
            "Peak GB, theirs and ours",
            "Evaluation: MMDetection s",
            *sides,
        ],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(FAMILIES)}; all by default")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--steps", type=int, default=1, help="timed training steps, of two pages each")
    parser.add_argument("--pages", type=int, default=4, help="pages to evaluate")
    print(peer.processor(), table(**vars(parser.parse_args())), sep="\n")


if __name__ == "__main__":
    main()
