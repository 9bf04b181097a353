import pytest
from PIL import Image

from sparsedoc.engine import demo
from sparsedoc.errors import InputError
from tests.helpers import NARROW, as_overrides


def test_the_demo_trains_and_draws(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "_SETTINGS", as_overrides(NARROW))
    demo.run_demo(tmp_path, minutes=0.01)
    assert Image.open(tmp_path / "detections.png").width > 1000
    assert (tmp_path / "report.html").exists()


def test_the_demo_replaces_no_other_run(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(InputError, match="already holds"):
        demo.run_demo(tmp_path, minutes=0.01)
