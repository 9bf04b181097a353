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

HEIGHT = 1035
WIDTH = 800


def compare(name: str, device: str, steps: int, pages: int, folder: Path) -> Iterator[list[str]]:
    """Times one family of models in both frameworks, and yields its rows of the table."""
    family = FAMILIES[name]
    training = {"sizes": [[HEIGHT, WIDTH]] * 2, "repeats": steps}
    evaluation = {"annotations": write_drawn_pages(folder, pages, seed=0, size=(WIDTH, HEIGHT)), "repeats": 1}
    checkpoint = folder / "weights.pth"
    peer.call("mmdetection_side", "save_checkpoint", path=checkpoint, **family.peer())
    their_model = family.peer() | {"device": device}
    their_training = peer.call("mmdetection_side", "time_training", **their_model, **training)
    their_evaluation = peer.call("mmdetection_side", "time_evaluation", **their_model, **evaluation)

    labels = {"auto": f"`{name}`"}
    if name == "srcnn_r50":
        labels["float32"] = f"`{name}`, ours in float32"
    for precision, label in labels.items():
        settings = family.overrides(device=device, precision=precision)
        our_model = {"config": family.config, "settings": settings, "checkpoint": checkpoint}
        our_training = peer.call("sparsedoc_side", "time_training", **our_model, **training)
        our_evaluation = peer.call("sparsedoc_side", "time_evaluation", **our_model, **evaluation)
        yield [
            label,
            *_time_cells(their_training["seconds"], our_training["seconds"]),
            f"{their_training['peak_gb']:.1f}, {our_training['peak_gb']:.1f}",
            *_time_cells(their_evaluation["seconds"], our_evaluation["seconds"]),
        ]


def _time_cells(their_seconds: float, our_seconds: float) -> list[str]:
    return [f"{their_seconds:.2f}", f"{our_seconds:.2f}", f"{their_seconds / our_seconds:.1f}×"]


def table(names: Sequence[str] = (), device: str = "cpu", steps: int = 1, pages: int = 4) -> str:
    """Measures the named families, or all of them, and returns a Markdown table."""
    rows: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names or FAMILIES:
            rows.extend(compare(name, device, steps, pages, Path(folder)))
    training_columns = ["Training: MMDetection s", "Ours s", "Speed", "Peak GB, theirs and ours"]
    evaluation_columns = ["Evaluation: MMDetection s", "Ours s", "Speed"]
    return markdown(["Model", *training_columns, *evaluation_columns], rows)


def main() -> None:
    """Prints the table for the families that the command line names."""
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
