"""A run replaces or deletes only what sparsedoc wrote, and only when it is asked to."""

import shutil

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import LEDGER_NAME
from sparsedoc.engine.checkpointing import read_checkpoint
from sparsedoc.engine.run_folder import RunFolder
from tests.helpers import train

ONE_STEP = {"SOLVER.MAX_ITER": 1}
USERS_FILES = {
    "config.yaml": "SOLVER:\n  BASE_LR: 0.1\n",
    "log.txt": "2024-01-01 10:00:00,000 INFO my own program started\n",
    "report.html": "<html>Quarterly report</html>",
    "metrics.json": '{"iteration": 19, "total_loss": 1.5, "data_time": 0.1}\n',
    "results.json": '{"format_version": 1}',
    "detections-val.npz": "mine",
    "model.safetensors": "mine",
    "checkpoint.pth": "mine",
}


def visible_files(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def evaluate(run, pages, **options):
    return train(None, None, run.path, eval_only=True, test=[str(pages)], **options)


@pytest.fixture
def run(finished_run, tmp_path):
    return RunFolder(shutil.copytree(finished_run.path, tmp_path / "run"))


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"resume": True}], ids=str)
@pytest.mark.parametrize("name", USERS_FILES)
def test_the_users_file_is_refused_by_name(config, pages, tmp_path, name, options):
    (tmp_path / name).write_text(USERS_FILES[name])
    with pytest.raises(InputError, match=f"{name}: was not written by sparsedoc"):
        train(config, pages, tmp_path, **options)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: USERS_FILES[name]}


@pytest.mark.parametrize("has_ledger", [True, False])
@pytest.mark.parametrize("name", USERS_FILES)
def test_a_runs_file_that_the_user_replaced_is_not_overwritten(run, config, pages, name, has_ledger):
    (run.path / name).write_text(USERS_FILES[name])
    if not has_ledger:
        (run.path / LEDGER_NAME).unlink()
    before = visible_files(run.path)
    with pytest.raises(InputError, match=name):
        train(config, pages, run.path, overwrite=True)
    assert visible_files(run.path) == before


def test_a_trained_model_that_the_user_copied_in_is_theirs(finished_run, config, pages, tmp_path):
    shutil.copy(finished_run.model, tmp_path)
    with pytest.raises(InputError, match=r"model\.safetensors: was not written"):
        train(config, pages, tmp_path, overwrite=True)


@pytest.mark.parametrize("name", ["report.html", "results.json", "log.txt"])
def test_an_evaluation_spares_the_users_files(finished_run, pages, tmp_path, name):
    (tmp_path / name).write_text(USERS_FILES[name])
    with pytest.raises(InputError, match=name):
        evaluate(RunFolder(tmp_path), pages, settings={"MODEL.WEIGHTS": finished_run.model}, overwrite=True)
    assert (tmp_path / name).read_text() == USERS_FILES[name]


@pytest.mark.parametrize(
    "weights", ["run", "run/model.safetensors", "run/checkpoint.pth", "link.safetensors"]
)
def test_overwriting_the_starting_weights_is_refused(run, config, pages, tmp_path, weights):
    (tmp_path / "link.safetensors").symlink_to(run.model)
    before = visible_files(run.path)
    with pytest.raises(InputError, match="holds the starting weights"):
        train(config, pages, run.path, {"MODEL.WEIGHTS": tmp_path / weights}, overwrite=True)
    assert visible_files(run.path) == before


@pytest.mark.parametrize("inner", ["", "out"])
def test_a_run_is_not_written_into_its_dataset(config, pages, tmp_path, inner):
    dataset = shutil.copytree(pages.parent, tmp_path / "dataset")
    before = sorted(dataset.rglob("*"))
    with pytest.raises(InputError, match="within the dataset"):
        train(config, dataset, dataset / inner, overwrite=True)
    assert sorted(dataset.rglob("*")) == before


@pytest.mark.parametrize("has_ledger", [True, False])
def test_overwriting_takes_the_evaluations_and_leaves_all_else(run, config, pages, has_ledger):
    evaluate(run, pages)
    shutil.copytree(run.path / "eval-1", run.path / "eval-2")
    users = ["notes.txt", "eval-2/notes.txt", "eval-3/results.json", "events.out.tfevents.1.mine"]
    for name in users:
        (run.path / name).parent.mkdir(exist_ok=True)
        (run.path / name).write_text("mine")
    data = shutil.copytree(pages.parent, run.path / "data")
    kept = {name: content for name, content in visible_files(run.path).items() if name.startswith("data/")}
    if not has_ledger:
        for ledger in run.path.rglob(LEDGER_NAME):
            ledger.unlink()

    train(config, data / pages.name, run.path, ONE_STEP, overwrite=True)
    after = visible_files(run.path)
    assert after.items() >= (kept | dict.fromkeys(users, b"mine")).items()
    assert not (run.path / "eval-1").exists()
    assert [file.name for file in (run.path / "eval-2").iterdir()] == ["notes.txt"]
    assert "detections-test.npz" not in after
    assert len(run.metrics.read_text().splitlines()) == 1
    assert len(list(run.path.glob("events.out.tfevents.*"))) == 2


@pytest.mark.parametrize("names_it", [False, True])
@pytest.mark.parametrize("end", [0, 500, 3000, -150, -14, -3])
def test_a_config_that_was_cut_short_is_not_resumed(run, end, names_it):
    run.config.write_bytes(run.config.read_bytes()[:end])
    before = visible_files(run.path)
    with pytest.raises(InputError, match=r"config\.yaml: is damaged or was cut short"):
        train(str(run.config) if names_it else None, None, run.path, resume=True)
    assert visible_files(run.path) == before


@pytest.mark.parametrize("has_ledger", [True, False])
def test_an_edited_config_resumes_and_is_kept(run, has_ledger):
    edited = "# Two were too few.\n" + run.config.read_text().replace("EPOCHS: 2.0", "EPOCHS: 3.0")
    run.config.write_text(edited)
    if not has_ledger:
        (run.path / LEDGER_NAME).unlink()
    train(None, None, run.path, resume=True)
    assert read_checkpoint(run.checkpoint)["trainer"]["iteration"] == 9
    assert (run.path / "config-edited-1.yaml").read_text() == edited
    assert yaml.safe_load(run.config.read_text())["SOLVER"]["EPOCHS"] == 3


def test_tensorboard_reads_the_figures_of_metrics_json(finished_run):
    events = EventAccumulator(str(finished_run.path)).Reload()
    lines = [yaml.safe_load(line) for line in finished_run.metrics.read_text().splitlines()]
    recorded = events.Scalars("total_loss")
    assert [event.step for event in recorded] == [line["iteration"] for line in lines] == [2, 5]
    assert [event.value for event in recorded] == pytest.approx([line["total_loss"] for line in lines])
