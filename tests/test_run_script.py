"""`./run`, against stand-ins for the package manager, Python and the NVIDIA driver."""

import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

MANAGER = """
echo "create $7" >> "$LOG"
case "$7" in *-cuda.yml) echo "nothing provides cuda"; exit 1;; esac
mkdir -p "$5/bin"
printf '#!/bin/sh\\necho "python $2" >> "$LOG"' > "$5/bin/python"
chmod +x "$5/bin/python"
"""


@pytest.fixture
def run(tmp_path):
    for file in ("run", "environment.yml", "environment-cuda.yml", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / file, tmp_path)
    (tmp_path / "tools").mkdir()

    def call(*arguments, gpu=False, **variables):
        for name, body in {"micromamba": MANAGER, "nvidia-smi": "echo GPU 0" if gpu else "exit 9"}.items():
            (tmp_path / "tools" / name).write_text(f"#!/bin/sh\n{body}")
            (tmp_path / "tools" / name).chmod(0o755)
        (tmp_path / "log").write_text("")
        environment = {"PATH": f"{tmp_path}/tools:/usr/bin:/bin", "LOG": str(tmp_path / "log"), **variables}
        done = subprocess.run(
            [sys.executable, tmp_path / "run", *arguments], env=environment, capture_output=True, text=True
        )
        return done, (tmp_path / "log").read_text().replace(f"{tmp_path}/", "").splitlines()

    return call


def test_sets_up_once_and_again_when_the_files_change(run, tmp_path):
    assert run("test")[1] == ["create environment.yml", "python pip", "python pytest"]
    assert run("test")[1] == ["python pytest"]
    (tmp_path / "pyproject.toml").write_text("changed")
    assert run("true")[1] == ["python pip"]
    (tmp_path / "environment.yml").write_text("changed")
    assert run("true")[1] == ["create environment.yml", "python pip"]
    assert run("sh", "-c", "exit 7")[0].returncode == 7


def test_a_cuda_environment_that_cannot_be_made_says_how_to_choose_the_cpu(run):
    done, calls = run("true", gpu=True)
    assert (done.returncode, calls) == (1, ["create environment-cuda.yml"])
    assert "SPARSEDOC_DEVICE=cpu" in done.stderr
    assert run("true", gpu=True, SPARSEDOC_DEVICE="cpu")[0].returncode == 0
