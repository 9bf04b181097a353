import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.drawn_pages import write_drawn_pages
from tests.helpers import NARROW, ROOT
from tests.ink import write_ink_model

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Two test processes share the cores.
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SPARSEDOC_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    if "SPARSEDOC_TEST_DATA" not in os.environ:
        pytest.skip("SPARSEDOC_TEST_DATA is not set")
    return Path(os.environ["SPARSEDOC_TEST_DATA"])


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """The COCO file of twelve small drawn pages."""
    return write_drawn_pages(tmp_path_factory.mktemp("pages"), 12, seed=3, size=(153, 198))


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    """The tiny config, narrowed until a step takes milliseconds."""
    path = tmp_path_factory.mktemp("config") / "narrow.yaml"
    lines = [
        f"_BASE_: {ROOT / 'configs/custom/srcnn_tiny.yaml'}",
        *(f"{key}: {value!r}" for key, value in NARROW.items()),
    ]
    path.write_text("\n".join(lines))
    return str(path)


@pytest.fixture(scope="session")
def finished_run(config, pages, tmp_path_factory):
    from tests.helpers import train

    return train(config, pages, tmp_path_factory.mktemp("run"), test=[str(pages)])


@pytest.fixture(scope="session")
def ink_model(tmp_path_factory):
    return write_ink_model(tmp_path_factory.mktemp("ink") / "ink.onnx")
