import functools

import pytest
from detectron2.config import get_cfg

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


MAIN_BRANCH = {
    "DATALOADER.REPEAT_SQRT": True,
    "FLOAT32_PRECISION": "",
    "MODEL.ROI_BOX_HEAD.USE_FED_LOSS": False,
    "MODEL.ROI_BOX_HEAD.USE_SIGMOID_CE": False,
    "MODEL.ROI_BOX_HEAD.FED_LOSS_FREQ_WEIGHT_POWER": 0.5,
    "MODEL.ROI_BOX_HEAD.FED_LOSS_NUM_CLASSES": 50,
    "SOLVER.BASE_LR_END": 0.0,
    "SOLVER.NUM_DECAYS": 3,
    "SOLVER.RESCALE_INTERVAL": False,
}
AUTHORS = {
    "SOLVER.WEIGHT_DECAY_BIAS": 0.0001,
    "SOLVER.OPTIMIZER": "ADAMW",
    "TEST.AUG.CVPODS_TTA": True,
    "TEST.AUG.SCALE_FILTER": True,
    "TEST.AUG.SCALE_RANGES": ([96, 10000], [0, 256]),
}
needs_release = pytest.mark.skipif("NUM_DECAYS" in get_cfg().SOLVER, reason="the main branch has these keys")


def dump_with(path, settings):
    """Writes every key of Detectron2's, as its `default_setup` does."""
    cfg = get_cfg()
    for key, value in settings.items():
        *sections, name = key.split(".")
        functools.reduce(getattr, sections, cfg)[name] = value
    path.write_text(cfg.dump())
    return path


@pytest.mark.parametrize("settings", [MAIN_BRANCH, AUTHORS], ids=["main branch", "authors"])
def test_a_dump_from_another_version_loads_but_its_mistyped_keys_do_not(settings, tmp_path, caplog):
    cfg = load_config(dump_with(tmp_path / "config.yaml", settings | {"SOLVER.MAX_ITER": 123}))
    check_config(cfg)
    assert cfg.SOLVER.MAX_ITER == 123
    assert not caplog.text
    for key in ("SOLVER.NUM_DECAY", "TEST.AUG.SCALE_FILTERS"):
        with pytest.raises(InputError, match=f"{key} is not a config key"):
            load_config(dump_with(tmp_path / "config.yaml", settings | {key: 1}))


@needs_release
def test_a_foreign_setting_that_would_change_the_result_is_not_dropped_in_silence(tmp_path, caplog):
    load_config(dump_with(tmp_path / "config.yaml", {"SOLVER.BASE_LR_END": 1e-5}))
    assert "SOLVER.BASE_LR_END 1e-05 is ignored" in caplog.text
    with pytest.raises(InputError, match="USE_SIGMOID_CE must be False"):
        load_config(dump_with(tmp_path / "config.yaml", {"MODEL.ROI_BOX_HEAD.USE_SIGMOID_CE": True}))
