"""Solves environment-cuda.yml and the pins of constraints.txt as a dry run, which needs no GPU.

Only indexes and packages' metadata are downloaded. It needs micromamba, and uv in this Python.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = ("train", "generate", "ray", "dev")  # What ./run installs.
FROM_CONDA = ("torch", "torchvision")
Package = dict[str, Any]


class UnsolvableError(Exception):
    """Holds the solver's explanation."""


def micromamba(*arguments: str) -> dict[str, Any]:
    """Runs micromamba for the machine that the Dockerfile builds for, and returns its JSON."""
    fetched = Path(os.environ.get("SPARSEDOC_HOME") or ROOT / ".environment") / "micromamba/bin/micromamba"
    program = shutil.which("micromamba") or shutil.which(fetched)
    if program is None:
        sys.exit("Error: solving the CUDA environment needs micromamba")
    driver = re.findall(r"ARG CONDA_OVERRIDE_CUDA=(\S+)", (ROOT / "Dockerfile").read_text())[0]
    machine = {"CONDA_OVERRIDE_CUDA": driver, "CONDA_OVERRIDE_GLIBC": "2.36"}
    options = ["--json", "--platform", "linux-64", "--override-channels", "--channel", "conda-forge"]
    done = subprocess.run([program, *arguments, *options], env=os.environ | machine, capture_output=True)
    try:
        return json.loads(done.stdout)
    except ValueError:
        sys.exit(f"Error: micromamba failed:\n{done.stderr.decode(errors='replace')}")


def solve(specs: list[str]) -> dict[str, Package]:
    """Returns the packages that an environment of these specs would hold, by name."""
    with tempfile.TemporaryDirectory() as scratch:
        result = micromamba("create", "--dry-run", "--yes", "--prefix", f"{scratch}/environment", *specs)
    if not result.get("success"):
        raise UnsolvableError("\n".join(result.get("solver_problems") or [str(result)]))
    return {package["name"]: package for package in result["actions"]["LINK"]}


def solve_environment(specs: list[str]) -> dict[str, Package]:
    """Solves the specs, or as much of them as a mirror with only some of conda-forge allows.

    Where Detectron2's newest CUDA build cannot be installed even by itself, the channel is at fault
    and not the specs. They must then still be met by CPU builds.
    """
    try:
        return solve(specs)
    except UnsolvableError:
        (detectron2,) = (spec for spec in specs if spec.startswith("detectron2"))
        builds = micromamba("search", detectron2)["result"]["pkgs"]
        if not builds:
            raise
        newest = max(builds, key=lambda build: build["build_number"])
        missing = why_not_installable(newest)
        if not missing:
            raise
    print(f"NOT SOLVED IN FULL: the channel cannot install detectron2 {newest['build']} at all ({missing}).")
    print("Solving for CPU builds within the same bounds instead.")
    return solve([spec.replace("=cuda*", "=cpu*") for spec in specs])


def why_not_installable(package: Package) -> str:
    """Returns what keeps a package from being installed alone, or nothing."""
    try:
        solve([f"{package['name']}={package['version']}={package['build']}"])
    except UnsolvableError as error:
        return str(error)
    return ""


def solve_pins(python: str) -> None:
    """Resolves what ./run installs with pip, for one version of Python."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml"]
    command += ["--python-version", python, "--python-platform", "x86_64-manylinux_2_36"]
    command += [f"--extra={extra}" for extra in EXTRAS]
    with tempfile.TemporaryDirectory() as scratch:
        overrides = Path(scratch, "overrides.txt")
        overrides.write_text("".join(f"{name}; sys_platform == 'never'\n" for name in FROM_CONDA))
        command += ["--constraints", "constraints.txt", "--overrides", str(overrides)]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise UnsolvableError(f"constraints.txt, on Python {python}:\n{done.stderr}")


def main() -> None:
    """Exits with the solver's explanation if the environment or the pins cannot be solved."""
    specs = yaml.safe_load((ROOT / "environment-cuda.yml").read_text())["dependencies"]
    try:
        packages = solve_environment(specs)
        print(
            ", ".join(f"{name} {packages[name]['version']}" for name in ("python", "pytorch", "torchvision"))
        )
        # Another driver or a later day may get any Python that the file allows.
        (allowed,) = (spec for spec in specs if re.match(r"python\b", spec))
        lowest, limit = map(int, re.findall(r"3\.(\d+)", allowed))
        for minor in range(lowest, limit):
            solve_pins(f"3.{minor}")
            print(f"The pins resolve on Python 3.{minor}.")
    except UnsolvableError as error:
        sys.exit(f"Error: the CUDA environment cannot be made. {error}")


if __name__ == "__main__":
    main()
