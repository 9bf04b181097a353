import logging
import re

import pytest
from PIL import Image

from sparsedoc.common.errors import InputError
from sparsedoc.engine import demo


def test_the_demo_reports_before_and_after(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(demo, "_TRAINING_PAGES", 10)
    monkeypatch.setattr(demo, "_TEST_PAGES", 14)
    with caplog.at_level(logging.INFO):
        demo.run_demo(tmp_path, minutes=0.01)
    assert re.search(r"signature +unknown +\d+", caplog.text)
    assert Image.open(tmp_path / "detections.png").height > 1000


def test_the_demo_replaces_no_other_run(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(InputError, match="already holds"):
        demo.run_demo(tmp_path, minutes=0.01)
