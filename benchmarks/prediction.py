"""Times prediction with Sparse R-CNN R50 beside MMDetection, each in a fresh process.

./run python -m benchmarks.prediction [--pages N] [--keep DIR]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import peer
from benchmarks.cases import CLASSES, median_seconds
from benchmarks.drawn_pages import write_drawn_pages
from benchmarks.families import FAMILIES
from benchmarks.tables import markdown
from sparsedoc import Detector
from sparsedoc.documents.images import read_image

FAMILY = FAMILIES["srcnn_r50"]
ROWS = {
    "Ours, PyTorch": ("model.safetensors", "auto"),
    "Exported": ("model.onnx", "auto"),
    "Exported, int8": ("int8.onnx", "auto"),
    "Exported, ONNX Runtime": ("model.onnx", "onnxruntime"),
    "Exported, int8, ONNX Runtime": ("int8.onnx", "onnxruntime"),
}


def write_models(folder: Path) -> None:
    from benchmarks.sparsedoc_side import build
    from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings, save_model
    from sparsedoc.export.exporting import onnx_file
    from sparsedoc.inference.pytorch import PyTorchRuntime

    peer.call("mmdetection_side", "save_checkpoint", path=folder / "weights.pth", **FAMILY.peer())
    cfg, model = build(
        FAMILY.config, FAMILY.overrides(device="cpu", precision="float32"), str(folder / "weights.pth")
    )
    info = ModelInfo(portable_settings(cfg), list("abcdefgh"[:CLASSES]), [0.5] * CLASSES, 0, 0.0)
    save_model(folder / "model.safetensors", model.state_dict(), info)
    runtime = PyTorchRuntime(cfg, model, info.classes)
    # Not through the command, whose check of accuracy means nothing with seeded weights.
    (folder / "model.onnx").write_bytes(onnx_file(runtime, ()))
    (folder / "int8.onnx").write_bytes(
        onnx_file(runtime, [read_image(next(folder.glob("pages/*.jpg"))).pixels])
    )


def time_pages(model: str, runtime: str, pages: str) -> dict:
    """Times decoding, resizing, the model and selection, as `sparsedoc predict --bare` runs them."""
    if model.endswith(".safetensors"):
        from sparsedoc.engine.machine import tune_process

        tune_process()
    detector = Detector.load(model, device="cpu", runtime=runtime)
    files = sorted(Path(pages).glob("*.jpg"))
    return {"seconds": median_seconds(lambda: list(detector.predict(files, bare=True)), 1) / len(files)}


def time_command(model: Path, runtime: str, page: Path, *options: str) -> float:
    """Returns the seconds that `sparsedoc predict` takes from start to end, on a file's first page."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        arguments = [
            "predict",
            page,
            "--model",
            model,
            "--runtime",
            runtime,
            "--device",
            "cpu",
            "--out",
            out,
            "--pages",
            "1",
            *options,
        ]
        subprocess.run([sys.executable, "-m", "sparsedoc", *arguments], check=True, capture_output=True)
        return time.perf_counter() - start


def table(pages: int = 12, keep: Path | None = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        annotations = write_drawn_pages(folder / "pages", pages, seed=0, size=(800, 1035))
        if not (folder / "int8.onnx").exists():
            write_models(folder)
        theirs = peer.call(
            "mmdetection_side",
            "time_evaluation",
            annotations=annotations,
            repeats=1,
            device="cpu",
            **FAMILY.peer(),
        )
        rows = [["MMDetection", f"{theirs['seconds']:.2f}", "", f"{theirs['peak_gb']:.1f}", ""]]
        for name, (file, runtime) in ROWS.items():
            ours = peer.call(
                "prediction", "time_pages", model=folder / file, runtime=runtime, pages=annotations.parent
            )
            whole = time_command(folder / file, runtime, next(folder.glob("pages/*.jpg")), "--bare")
            rows.append(
                [
                    name,
                    f"{ours['seconds']:.2f}",
                    f"{theirs['seconds'] / ours['seconds']:.1f}×",
                    f"{ours['peak_gb']:.1f}",
                    f"{whole:.1f}",
                ]
            )
    return markdown(["", "Seconds a page", "Speed", "Peak GB", "Whole command on one page, s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=12)
    parser.add_argument("--keep", type=Path, help="keeps the models here, and reuses them")
    print(peer.processor(), table(**vars(parser.parse_args())), sep="\n")


if __name__ == "__main__":
    main()
