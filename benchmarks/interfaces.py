"""Times each command and the Python API, on one page and on loads that nothing was tuned to.

./run python -m benchmarks.interfaces [WORD...] [--keep DIR]
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks import peer
from benchmarks.tables import markdown

_INPUTS = {
    "one": "1 page",
    "usual": "100 pages",
    "mixed": "100 pages, each of another shape",
    "scans": "40 JPEG scans at 300 dpi",
    "scans.pdf": "The scans as a PDF",
    "scans.tif": "The scans as a one-bit TIFF",
    "100.pdf": "A PDF of 100 pages",
    "5000.pdf": "A PDF of 5,000 pages",
    "crowded": "Up to 100 pages with 200 objects each",
    "small": "5,000 small files",
}
_API = (
    "import sys, sparsedoc; sum(len(page.crops()) for page in sparsedoc.Detector.load().predict(sys.argv[1]))"
)
_TRAIN = "train --config-file configs/custom/starter.yaml --output {out} SOLVER.MAX_ITER 5 --train {input}"
# Each row's name, its arguments, and its inputs.
_ROWS = [
    ("`predict`", "predict {input} --out {out}", [name for name in _INPUTS if name != "crowded"]),
    (
        "`predict` with all writers",
        "predict {input} --out {out} --overlays --crops --coco --page-xml",
        ["one", "scans", "100.pdf"],
    ),
    ("`Detector.predict`, `crops`", None, ["one", "100.pdf"]),
    ("`evaluate --model`", "evaluate --model starter --truth {input} --out {out}", ["one", "usual"]),
    (
        "`evaluate --detections`",
        "evaluate --detections {input}.json --truth {input} --out {input}-scored --overwrite",
        ["crowded"],
    ),
    ("`compare`", "compare {input}-scored {input}-scored", ["crowded"]),
    ("`data check`", "data check {input}", ["one", "scans", "crowded", "small"]),
    ("`data convert`", "data convert {input} --out {out}/a.json", ["one", "small"]),
    ("`data split`", "data split {input} --out {out}", ["small"]),
    ("`train`, five steps", _TRAIN, ["one", "mixed", "scans", "crowded", "small"]),
    ("`export --int8`", "export starter --out {out}/a.onnx --int8 --calibrate {input}/images", ["usual"]),
]


def measure(template: str | None, given: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as log:
        words = ["-m", "sparsedoc", *shlex.split(template)] if template else ["-c", _API, "{input}"]
        command = [sys.executable, *(word.format(input=given, out=out) for word in words)]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"SPARSEDOC_CACHE": out})
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{shlex.join(command)} failed:\n{log.read()}")
        return [f"{time.perf_counter() - start:.1f}", f"{usage.ru_maxrss * 1024 / 1e9:.2f}"]


def table(words: Sequence[str] = (), keep: Path | None = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = keep or Path(scratch), []
        if not (folder / "small").exists():
            peer.call("loads", "write_loads", folder=folder)
        for name, template, inputs in _ROWS:
            for given in inputs:
                if all(word in f"{name} {_INPUTS[given]}" for word in words):
                    rows.append([name, _INPUTS[given], *measure(template, folder / given)])
                    print(*rows[-1], file=sys.stderr)
    return markdown(["Interface", "Input", "Seconds", "Peak GB"], rows, text_columns=2)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help="only the rows that hold all of these")
    parser.add_argument("--keep", type=Path, help="keeps the inputs here, and reuses them")
    print(peer.processor(), table(**vars(parser.parse_args())), sep="\n")


if __name__ == "__main__":
    main()
