import pytest

from sparsedoc.config import load_config
from sparsedoc.engine.schedule import Schedule
from tests.helpers import ROOT, as_overrides

PAGES = 16_000


def schedule(**settings):
    cfg = load_config(
        "configs/base/srcnn.yaml", as_overrides({f"SOLVER.{key}": value for key, value in settings.items()})
    )
    return Schedule.from_config(cfg, PAGES // cfg.SOLVER.IMS_PER_BATCH)


def test_the_authors_recipe():
    steps = [0, 500, 1000, 26_999, 27_000, 33_000]
    assert schedule().steps == 36_000
    assert [schedule().rate(step, 0) / 2.5e-5 for step in steps] == pytest.approx(
        [0.01, 0.505, 1, 1, 0.1, 0.01]
    )


def test_a_small_batch_keeps_the_epochs_and_the_warmups_pages():
    small = schedule(IMS_PER_BATCH=2)
    assert 2 * small.steps == 36 * PAGES
    assert 2 * small.warmup_steps == 16 * 1000
    assert small.peak_rate == pytest.approx(2.5e-5 / 8**0.5)
    assert schedule(IMS_PER_BATCH=2, OPTIMIZER="SGD").peak_rate == pytest.approx(2.5e-5 / 8)


def test_settings_on_the_command_line_are_taken_literally():
    literal = schedule(IMS_PER_BATCH=2, BASE_LR=1e-4, MAX_ITER=200, STEPS="(150,)")
    assert literal.steps == 200
    assert [literal.rate(step, 0) for step in (20, 149, 150)] == pytest.approx([1e-4, 1e-4, 1e-5])


def test_a_time_budget_holds_the_whole_schedule():
    timed = schedule(MINUTES=1)
    assert [timed.rate(1, seconds) / 2.5e-5 for seconds in (6, 44, 46, 59)] == pytest.approx(
        [1, 1, 0.1, 0.01]
    )
    assert timed.progress(1, 60) == 1


def test_a_small_set_is_seen_often_enough_unless_a_file_gives_its_own_length(tmp_path):
    (tmp_path / "mine.yaml").write_text("_BASE_: configs/custom/srcnn_tiny.yaml\nSOLVER:\n  EPOCHS: 2")
    configs = (load_config("configs/custom/srcnn_tiny.yaml"), load_config(tmp_path / "mine.yaml"))
    assert [Schedule.from_config(cfg, steps_per_epoch=5).steps for cfg in configs] == [1500, 10]


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/[!b]*/*.yaml")), ids=lambda file: file.stem)
def test_every_configs_rate_follows_the_batch(file):
    batch = load_config(file).SOLVER.IMS_PER_BATCH
    usual, larger = (
        Schedule.from_config(load_config(file, ["SOLVER.IMS_PER_BATCH", str(size)]), 10)
        for size in (batch, 4 * batch)
    )
    assert larger.peak_rate / usual.peak_rate in (pytest.approx(2), pytest.approx(4))
