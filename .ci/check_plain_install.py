"""Checks that the install without PyTorch works on the Python of .python-version, and has its wheels.

It needs uv in this Python. uv finds the other Python on the machine, or downloads it.
With --oldest, it installs the oldest versions that pyproject.toml allows, on this Python.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = (ROOT / ".python-version").read_text().strip()
UV = (sys.executable, "-m", "uv", "--quiet")
# The table in docs/installing.md, as uv's name for the platform, the newest Python, and the extras.
PLATFORMS = (
    ("x86_64-manylinux_2_28", PYTHON, ("fast", "generate", "ray")),
    ("aarch64-manylinux_2_35", PYTHON, ("generate", "ray")),
    ("aarch64-apple-darwin", PYTHON, ("fast", "generate", "ray")),
    ("x86_64-apple-darwin", "3.13", ("fast", "generate")),
    ("x86_64-pc-windows-msvc", PYTHON, ("fast", "generate", "ray")),
)
OLDEST_MACOS = "14.0"


def call(*command: str | Path, cwd: Path = ROOT) -> None:
    """Runs a command, and exits with its output if it fails."""
    # Without PYTHONPATH, only the installed package can be imported.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["MACOSX_DEPLOYMENT_TARGET"] = OLDEST_MACOS
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\nError: this failed: {shlex.join(map(str, command))}")


def resolve_wheels(platform: str, python: str, extras: tuple[str, ...]) -> None:
    """Exits unless every dependency has a wheel for the platform."""
    options = ["--only-binary=:all:", f"--python-platform={platform}", f"--python-version={python}"]
    options += [f"--extra={extra}" for extra in extras]
    call(*UV, "pip", "compile", "pyproject.toml", "--python", sys.executable, *options)


def install(folder: Path, oldest: bool) -> Path:
    """Installs a wheel built from the source archive into a new environment, and returns its command."""
    environment = folder / "environment"
    call(*UV, "venv", "--python", sys.executable if oldest else PYTHON, environment)
    call(*UV, "build", "--python", environment, "--out-dir", folder / "dist")
    (wheel,) = (folder / "dist").glob("*.whl")
    versions = ["--constraints=constraints.txt"]
    if oldest:
        versions = ["--resolution=lowest-direct", "--requirements=pyproject.toml"]
    call(*UV, "pip", "install", "--python", environment, "--only-binary=:all:", *versions, wheel)
    return environment / "bin/sparsedoc"


def expect_table(predictions: Path) -> None:
    """Exits unless a folder of predictions holds a table."""
    pages = map(json.loads, (predictions / "detections.jsonl").read_text().splitlines())
    if not any(item["label"] == "table" for page in pages for item in page["objects"]):
        sys.exit(f"Error: predict found no table in the sample's {predictions.name}")


def use(sparsedoc: Path, folder: Path) -> None:
    """Predicts on the sample as a PDF and as an image, a runtime each, then checks and scores the result."""
    (sample,) = folder.glob("environment/lib/*/site-packages/sparsedoc/starter/sample.pdf")
    call(sparsedoc, "predict", sample, "--runtime=openvino", "--out=pdf", "--coco", "--overlays", cwd=folder)
    expect_table(folder / "pdf")
    image = min((folder / "pdf/images").iterdir())
    call(sparsedoc, "predict", image, "--runtime=onnxruntime", "--out=image", cwd=folder)
    expect_table(folder / "image")
    truth = "pdf/annotations.json"
    call(sparsedoc, "data", "check", truth, cwd=folder)
    call(sparsedoc, "evaluate", "--truth", truth, "--model=starter", "--out=scores", cwd=folder)


def main() -> None:
    """Exits with the reason if a platform lacks a wheel or a command fails."""
    for platform, python, extras in PLATFORMS:
        resolve_wheels(platform, python, extras)
    print(f"Every dependency has a wheel on each of {len(PLATFORMS)} platforms.")
    oldest = "--oldest" in sys.argv
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        use(install(folder, oldest), folder)
    where = "with the oldest versions" if oldest else f"on Python {PYTHON}"
    print(f"Without PyTorch, predict, data and evaluate work {where}.")


if __name__ == "__main__":
    main()
