import copy

import pytest
import torch
from torch import nn

from sparsedoc.common.errors import InputError
from sparsedoc.config import load_config
from sparsedoc.engine import profiling
from sparsedoc.engine.optimizer import build_clipping_optimizer, build_optimizer
from sparsedoc.engine.step import TrainingStep
from tests.modeling.test_sparse_rcnn import build, page

SGD = ["SOLVER.OPTIMIZER", "SGD", "SOLVER.BASE_LR", "0.1", "SOLVER.WEIGHT_DECAY", "0.01"]


@pytest.fixture
def uninitialised_memory_is_nan():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def scaled_steps(layer, optimizer, inputs):
    scaler = torch.GradScaler("cpu")
    for value in inputs:
        optimizer.zero_grad()
        scaler.scale(layer(torch.full((3,), value)).square().sum()).backward()
        scaler.step(optimizer)
        scaler.update()


@pytest.mark.parametrize("nesterov", [False, True])
def test_fused_sgd_equals_unfused_when_the_first_step_is_skipped(uninitialised_memory_is_nan, nesterov):
    fused = nn.Linear(3, 2)
    plain = copy.deepcopy(fused)
    start = fused.weight.clone()
    inputs = [torch.inf, 0.5, -0.2]
    scaled_steps(
        fused, build_optimizer(load_config(None, [*SGD, "SOLVER.NESTEROV", str(nesterov)]), fused), inputs
    )
    scaled_steps(
        plain, torch.optim.SGD(plain.parameters(), 0.1, 0.9, weight_decay=0.01, nesterov=nesterov), inputs
    )
    assert not torch.allclose(plain.weight, start)
    torch.testing.assert_close(fused.state_dict(), plain.state_dict())


def test_the_clipping_optimiser_clips_the_unscaled_gradient():
    clipping = ["ENABLED", "True", "CLIP_TYPE", "full_model", "CLIP_VALUE", "0.01"]
    clipping[::2] = [f"SOLVER.CLIP_GRADIENTS.{name}" for name in clipping[::2]]
    cfg = load_config(None, [*SGD, "SOLVER.WEIGHT_DECAY", "0", *clipping])
    layer = nn.Linear(3, 2)
    before = nn.utils.parameters_to_vector(layer.parameters())
    scaled_steps(layer, build_clipping_optimizer(cfg, layer), [50.0])
    moved = nn.utils.parameters_to_vector(layer.parameters()) - before
    assert moved.norm().item() == pytest.approx(0.1 * 0.01, rel=0.01)


def run_out_of_memory(*_):
    raise torch.OutOfMemoryError("CUDA out of memory")


def with_memory_for(model, objects, passes):
    """Makes a pass of more objects fail at the end of its backward pass, with most gradients added."""

    def note(_, inputs):
        passes.append([len(one["instances"]) for one in inputs[0]])

    def check(_):
        if sum(passes[-1]) > objects:
            run_out_of_memory()

    model.register_forward_pre_hook(note)
    model.init_proposal_features.weight.register_hook(check)
    return model


def test_a_step_that_runs_out_of_memory_is_repeated_in_smaller_passes_of_the_same_batch(config, caplog):
    cfg = load_config(config, SGD)
    pages = [page(1), page(2), page(3), page(4)]
    passes = []
    model = with_memory_for(build(config), 4, passes)
    step = TrainingStep(cfg, model)
    roomy = build(config)
    assert step(pages, 0.1) == pytest.approx(TrainingStep(cfg, roomy)(pages, 0.1), rel=1e-3)
    torch.testing.assert_close(model.state_dict(), roomy.state_dict(), atol=1e-4, rtol=1e-4)
    assert passes == [[1, 2, 3, 4], [1, 2], [3, 4], [1], [2], [3], [4]]
    assert "SOLVER.PAGES_PER_PASS 1 and the same batch" in caplog.text
    passes.clear()
    step(pages, 0.1)
    assert passes == [[1], [2], [3], [4]]


def test_running_out_of_memory_on_one_page_names_the_setting(config):
    step = TrainingStep(load_config(config), with_memory_for(build(config), 0, []))
    with pytest.raises(InputError, match=r"out of memory with 1 page .* INPUT\.MIN_SIZE_TRAIN"):
        step([page(1), page(1)], 0.1)


def test_running_out_of_memory_in_the_optimiser_is_explained(config):
    step = TrainingStep(load_config(config), build(config))
    step.optimizer.register_step_pre_hook(run_out_of_memory)
    with pytest.raises(InputError, match=r"out of memory .* MODEL\.BACKBONE\.FREEZE_AT"):
        step([page(1)], 0.1)


def test_a_rank_that_runs_out_of_memory_names_the_setting_and_does_not_start_again_alone(config):
    passes = []
    step = TrainingStep(load_config(config), with_memory_for(build(config), 2, passes))
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        step.model = nn.parallel.DistributedDataParallel(step.model)
        with pytest.raises(InputError, match=r"Set SOLVER\.PAGES_PER_PASS 2"):
            step([page(1)] * 4, 0.1)
    finally:
        torch.distributed.destroy_process_group()
    assert len(passes) == 1


def test_profiling_explains_running_out_of_memory(config, monkeypatch):
    monkeypatch.setattr(profiling, "inference_copy", run_out_of_memory)
    with pytest.raises(InputError, match=r"out of memory .* MODEL\.DEVICE cpu"):
        profiling.profile_model(load_config(config), 2, repeats=1)
