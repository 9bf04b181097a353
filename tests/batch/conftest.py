import pytest

from sparsedoc.batch.options import PredictionJob
from sparsedoc.batch.prediction_job import predict


@pytest.fixture
def run(ink_model, tmp_path):
    def run(*inputs, out=tmp_path / "out", model=ink_model, **options):
        return predict(PredictionJob(list(map(str, inputs)), model, out, **options))

    return run
