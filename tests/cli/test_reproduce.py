import csv
import json
import shlex

import pytest

from dataset_registry.builtin import BUILTIN
from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import LEDGER_NAME
from sparsedoc.config import load_config
from sparsedoc.studies.paper import TABLES, Table
from sparsedoc.studies.plan import Study
from sparsedoc.studies.tables import write_tables
from tests.cli.test_evaluate import invoke
from tests.helpers import as_overrides, write_coco
from tests.modeling.test_architectures import NARROWER


@pytest.mark.parametrize(
    ("table", "models", "scores"),
    [("6", 3, 3), ("7", 3, 3), ("8", 4, 4), ("9", 5, 5), ("10", 4, 4), ("11", 6, 12)],
)
def test_each_table_has_a_command_line_for_each_model(table, models, scores, tmp_path):
    lines = invoke("reproduce", table, "--out", tmp_path, "--print-commands").splitlines()
    assert (len(lines), sum(line.count("--eval-only") for line in lines)) == (models, scores)
    for row in TABLES[table].rows:
        assert row.test in BUILTIN
        assert (row.test in load_config(f"configs/{row.config}.yaml").DATASETS.TEST) == (table != "11")


def test_runs_are_shared_between_tables_but_not_between_set_ups(tmp_path):
    row = TABLES["6"].rows[0]
    folders = [
        study.training(row).folder
        for study in (Study("6", tmp_path), Study("11", tmp_path), Study("6", tmp_path, minutes=5))
    ]
    assert folders[0] == folders[1] != folders[2]


def test_a_missing_dataset_stops_a_study_before_it_trains(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    with pytest.raises(InputError, match="Download IIIT"):
        invoke("reproduce", 6, "--out", tmp_path / "out")


def test_a_study_on_other_pages_resumes_skips_what_is_done_and_says_what_it_is(tmp_path, monkeypatch):
    monkeypatch.setitem(TABLES, "8", Table("Table 8", TABLES["8"].columns, TABLES["8"].rows[2:3]))
    pages = write_coco(tmp_path, {"a.png": [("table", (20, 30, 120, 150))]}, name="=my_set&co.json")
    arguments = [
        "reproduce",
        8,
        "--out",
        tmp_path / "out",
        "--train",
        pages,
        "--test",
        pages,
        *as_overrides(NARROWER),
    ]
    training = shlex.split(invoke(*arguments, "--print-commands").partition(" && ")[0])
    invoke(*training[1:])
    (run,) = (tmp_path / "out/runs").iterdir()
    (run / "results.json").unlink()  # As if it had been cut short.
    trained_at = (run / "checkpoint.pth").stat().st_mtime_ns
    markdown = invoke(*arguments)
    assert (run / "checkpoint.pth").stat().st_mtime_ns == trained_at
    assert invoke(*arguments, "--print-commands").strip() == ""
    assert "Not the paper's set-up" in markdown
    (row,) = csv.DictReader((tmp_path / "out/table-8.csv").read_text().splitlines())
    assert (row["Model"], row["Tested on"], row["AP (paper)"]) == ("SR-CNN r50", "'=my_set&co.json", "77.1")
    assert r"=my\_set\&co.json" in (tmp_path / "out/table-8.tex").read_text()


def test_a_users_table_is_refused_before_any_training(tmp_path):
    (tmp_path / "table-6.md").write_text("my notes")
    with pytest.raises(InputError, match=r"table-6\.md: was not written by sparsedoc"):
        invoke("reproduce", 6, "--out", tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my notes"]


@pytest.mark.parametrize("has_ledger", [True, False])  # The first release wrote the same tables without one.
def test_our_own_tables_are_written_again_unless_they_were_edited(tmp_path, has_ledger):
    study = Study("6", tmp_path, test=["=mine"], minutes=5)

    def write(score):
        for row in study.rows():
            results = study.evaluation(row).results
            results.parent.mkdir(parents=True, exist_ok=True)
            results.write_text(json.dumps({"datasets": {"test": dict.fromkeys(study.table.columns, score)}}))
        write_tables(study)
        if not has_ledger:
            (tmp_path / LEDGER_NAME).unlink()

    write(11.0)
    write(22.0)
    table = tmp_path / "table-6.tex"
    assert "22.0" in table.read_text()
    table.write_text(table.read_text() + "% my remark")
    with pytest.raises(InputError, match=r"table-6\.tex: .* so it is kept"):
        write(33.0)
    assert "22.0" in (tmp_path / "table-6.md").read_text()
