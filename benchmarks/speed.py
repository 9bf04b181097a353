"""Times a training step and evaluation beside MMDetection, each in a fresh process.

./run python -m benchmarks.speed [--device cuda]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import peer
from benchmarks.parity import CONFIG, PEER_CONFIG
from sparsedoc.data.drawn_pages import write_drawn_pages
from sparsedoc.messages import text_table

HEIGHT, WIDTH = 1035, 800


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--steps", type=int, default=3, help="timed training steps")
    parser.add_argument("--pages", type=int, default=10, help="pages to evaluate")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        checkpoint, theirs = Path(folder, "weights.pth"), {"config": PEER_CONFIG, "settings": {}}
        peer.call("mmdetection_side", "save_checkpoint", path=checkpoint, **theirs)
        annotations = write_drawn_pages(Path(folder), options.pages, seed=0, size=(WIDTH, HEIGHT))
        tasks = {
            "training step, 2 pages": (
                "time_training",
                {"sizes": [[HEIGHT, WIDTH]] * 2, "repeats": options.steps},
            ),
            "evaluation, a page": ("time_evaluation", {"annotations": annotations, "repeats": 1}),
        }
        for task, (function, arguments) in tasks.items():
            base = peer.call("mmdetection_side", function, device=options.device, **theirs, **arguments)
            rows.append([f"{task}: MMDetection", f"{base['seconds']:.3f}", "", f"{base['peak_gb']:.1f}"])
            for precision in ("auto", "float32"):
                settings = ["MODEL.DEVICE", options.device, "MODEL.PRECISION", precision]
                ours = peer.call(
                    "sparsedoc_side",
                    function,
                    config=CONFIG,
                    settings=settings,
                    checkpoint=checkpoint,
                    **arguments,
                )
                ratio = base["seconds"] / ours["seconds"]
                rows.append(
                    [
                        f"{task}: sparsedoc, {precision}",
                        f"{ours['seconds']:.3f}",
                        f"{ratio:.1f}×",
                        f"{ours['peak_gb']:.1f}",
                    ]
                )
    print(peer.processor())
    print(text_table(["", "seconds", "speed", "peak GB"], rows))


if __name__ == "__main__":
    main()
