import pytest

from sparsedoc import Detector


@pytest.fixture(scope="package")
def starter_detector():
    return Detector.load(device="cpu")
