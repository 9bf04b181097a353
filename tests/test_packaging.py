import os
import shutil
import subprocess
import sys
import zipfile

from tests.helpers import ROOT


def test_the_wheel_holds_every_module_and_config_and_works_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    folders = {
        "projects/sparsedoc": "sparsedoc",
        "configs": "sparsedoc/configs",
        "dataset_registry": "dataset_registry",
    }
    for folder in folders:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    expected = {
        f"{package}/{file.relative_to(source / folder)}"
        for folder, package in folders.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
        wheel.extractall(tmp_path / "site")
    script = (
        "from sparsedoc.config.loading import find_config; "
        "print(find_config('configs/custom/srcnn_tiny.yaml'))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    found = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert found.strip() == str(tmp_path / "site/sparsedoc/configs/custom/srcnn_tiny.yaml")


def test_without_detectron2_training_says_how_to_get_it():
    script = (
        "import sys; sys.modules.update(torch=None, detectron2=None); from sparsedoc.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "train"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "needs torch, detectron2" in done.stderr
    assert "conda-forge" in done.stderr
