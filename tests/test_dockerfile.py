"""The Dockerfile's variables and entry point, run outside Docker as `docker run --user` would."""

import json
import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.drawn_pages import write_drawn_pages
from tests.helpers import NARROW, ROOT, as_overrides


@pytest.fixture
def container():
    """A folder that stands for the container's root. pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        yield root


def instructions(keyword):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(rf"^{keyword} (.*)", text, re.MULTILINE)


def test_training_runs_under_an_id_without_a_name_or_a_home(container):
    known = {entry.pw_uid for entry in pwd.getpwall()}
    user = next(number for number in range(54321, 60000) if number not in known)
    as_user = [shutil.which("setpriv") or "false", f"--reuid={user}", "--regid=0", "--clear-groups"]
    probe = [*as_user, sys.executable, "-c", f"open({str(ROOT / 'train_net.py')!r})"]
    if os.geteuid() or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs root, setpriv, and a checkout and a Python that other users can read")

    places = {"/opt/sparsedoc": ROOT, "/opt/environment/${DEVICE}": sys.prefix, "${PATH}": "/usr/bin:/bin"}
    places |= {"${DEVICE}": "cpu"} | {path: f"{container}{path}" for path in ("/data", "/work", "/tmp")}

    def outside(text):
        return re.sub("|".join(map(re.escape, places)), lambda found: str(places[found[0]]), text)

    write_drawn_pages(container / "data", 3, seed=1, size=(153, 198))
    for folder in ("work/output", "tmp"):
        (container / folder).mkdir(parents=True)
        os.chown(container / folder, user, 0)
    # Docker gives such an id "/" for a home, which it cannot write to.
    variables = {"HOME": str(container), "TMPDIR": outside("/tmp"), "OMP_NUM_THREADS": "1"}
    for assignment in shlex.split(" ".join(instructions("ENV"))):
        name, value = assignment.split("=", 1)
        variables[name] = outside(value)
    entry_point = [outside(word) for word in json.loads(instructions("ENTRYPOINT")[-1])]
    arguments = ["--config-file", "configs/custom/srcnn_tiny.yaml", "--train", outside("/data")]
    done = subprocess.run(
        [*as_user, *entry_point, *arguments, *as_overrides(NARROW | {"SOLVER.EPOCHS": 1})],
        cwd=outside(instructions("WORKDIR")[-1]),
        env=variables,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    assert "MPLCONFIGDIR" not in done.stderr
    (model,) = (container / "work/output").rglob("model.safetensors")
    assert model.stat().st_uid == user
