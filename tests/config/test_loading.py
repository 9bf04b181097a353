import pytest

from sparsedoc.common.errors import InputError
from sparsedoc.config import load_config
from sparsedoc.config.checks import check_config
from sparsedoc.engine.schedule import Schedule
from tests.helpers import ROOT


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("configs/*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_every_config_loads_by_name_from_anywhere(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cfg = load_config(path.relative_to(ROOT))
    check_config(cfg)
    assert cfg == load_config(path)


def test_a_file_in_the_authors_style_counts_iterations(tmp_path):
    (tmp_path / "authors.yaml").write_bytes(
        "\ufeff# Größe\r\nMODEL:\r\n  SparseRCNN:\r\n    NUM_PROPOSALS: 100\r\n"
        "SOLVER:\r\n  BASE_LR: 2.5e-5\r\n  STEPS: (210000, 250000)\r\n  MAX_ITER: "
        "270000\r\n  OPTIMIZER: ADAMW\r\n"
        "  CLIP_GRADIENTS: {ENABLED: True, CLIP_TYPE: full_model}\r\n"
        "DATASETS:\r\n  TRAIN: ('coco_2017_train',)\r\n".encode()
    )
    cfg = load_config(tmp_path / "authors.yaml")
    schedule = Schedule.from_config(cfg, steps_per_epoch=10)
    assert cfg.DATASETS.TRAIN == ("coco_2017_train",)
    assert (schedule.steps, schedule.rate(209_999, 0), schedule.rate(210_000, 0)) == pytest.approx(
        (270_000, 2.5e-5, 2.5e-6)
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["SOLVER.BASE_RL", "1"], "did you mean SOLVER.BASE_LR"),
        (["MODEL.SPARSERCNN.NUM_PROPOSALS", "1"], "did you mean MODEL.SparseRCNN.NUM_PROPOSALS"),
        (["SOLVER.BASE_LR", "fast"], "takes a number"),
        (["SOLVER.IMS_PER_BATCH", "2.5"], "takes a whole number"),
        (["SOLVER.IMS_PER_BATCH", "0"], "must be above 0"),
        (["SOLVER.WEIGHT_DECAY", "-1"], "must be 0 or more"),
        (["MODEL.PIXEL_MEAN", "127"], "must be three numbers"),
        (["SOLVER.OPTIMIZER", "lion"], "must be ADAMW or SGD"),
        (["SOLVER.DROPS", "(27, 33)"], "fractions of the run"),
        (["INPUT.MIN_SIZE_TRAIN", "big"], "takes numbers"),
        (["SOLVER", "1"], "not a config key"),
        (["SEED"], "KEY VALUE pairs"),
        (["--minuets", "3"], "no such option"),
    ],
)
def test_a_mistaken_setting_is_explained(overrides, message):
    with pytest.raises(InputError, match=message):
        check_config(load_config(None, overrides))


@pytest.mark.parametrize("content", ["", "- a list", "MODEL: [", "_BASE_: absent.yaml", "_BASE_: bad.yaml"])
def test_a_broken_file_is_named(tmp_path, content):
    (tmp_path / "bad.yaml").write_text(content)
    with pytest.raises(InputError, match=r"bad\.yaml"):
        load_config(tmp_path / "bad.yaml")


def test_a_config_runs_no_code(tmp_path):
    (tmp_path / "c.yaml").write_text(f"SEED: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']")
    with pytest.raises(InputError, match=r"c\.yaml"):
        load_config(tmp_path / "c.yaml")
    assert not (tmp_path / "ran").exists()
