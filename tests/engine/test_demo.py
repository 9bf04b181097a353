import logging
import re
import shutil

import pytest
from PIL import Image

from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import LEDGER_NAME
from sparsedoc.engine import demo
from sparsedoc.synthetic.writing import generate

# A fixed number of steps, so that the scores do not depend on the machine's speed.
SHORT_RUN = (
    "INPUT.MIN_SIZE_TRAIN 288 INPUT.MIN_SIZE_TEST 288 INPUT.SCAN.ENABLED False INPUT.RANDOM_FLIP none "
    "TEST.MAX_VALIDATIONS 1 SOLVER.MAX_ITER 60 SOLVER.IMS_PER_BATCH 1 SOLVER.BASE_LR 0.0005 "
    "SOLVER.KEEP_CLASSES False"
)


def test_the_demo_teaches_a_class_and_replaces_only_its_own_files(tmp_path, monkeypatch, caplog):
    # So short a run can only learn its pages by heart, so it is tested on the same three letters.
    monkeypatch.setattr(demo, "generate", lambda folder, *_, **__: generate(folder, 3, 101, {"letter": 1}))
    monkeypatch.setattr(demo, "_SETTINGS", SHORT_RUN.split())
    with caplog.at_level(logging.INFO):
        demo.run_demo(tmp_path, minutes=0)
    signature_after = re.search(r"signature +unknown +(\d+)", caplog.text)[1]
    table_before, table_after = re.search(r"^table +(\d+) +(\d+)$", caplog.text, re.M).groups()
    assert int(signature_after) >= 50
    assert int(table_before) >= 90
    assert int(table_after) >= 70
    assert Image.open(tmp_path / "detections.png").height > 1000

    class Started(Exception):
        pass

    def start(job):
        raise Started

    monkeypatch.setattr(demo, "run_job", start)
    with pytest.raises(Started):
        demo.run_demo(tmp_path, minutes=0)
    (tmp_path / LEDGER_NAME).unlink()  # The first release kept none.
    with pytest.raises(Started):
        demo.run_demo(tmp_path, minutes=0)


def test_the_demo_replaces_no_other_run(finished_run, tmp_path):
    run = shutil.copytree(finished_run.path, tmp_path / "run")
    (run / "generated-pages").mkdir()
    with pytest.raises(InputError, match="already holds"):
        demo.run_demo(run, minutes=0.01)


@pytest.mark.parametrize(
    "name", ["model.safetensors", "detections.png", "generated-pages/train/annotations.json"]
)
def test_the_demo_replaces_no_file_of_the_users(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: was not written by sparsedoc"):
        demo.run_demo(tmp_path, minutes=0.01)
    assert (tmp_path / name).read_text() == "mine"
