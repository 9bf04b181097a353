from dataclasses import replace

import pytest

from sparsedoc.checkpoint.model_file import save_model
from sparsedoc.checkpoint.weights import read_weights
from tests.helpers import train


@pytest.fixture(scope="session")
def trained(config, pages, tmp_path_factory):
    """A model file that finds the drawn tables and figures, with thresholds that no search would choose."""
    settings = {"SOLVER.BASE_LR": 0.002, "SOLVER.MAX_ITER": 120, "TEST.MAX_VALIDATIONS": 1}
    run = train(config, pages, tmp_path_factory.mktemp("trained"), settings)
    weights = read_weights(str(run.model))
    save_model(run.model, weights.tensors, replace(weights.info, thresholds=[0.31, 0.62]))
    return run.model
