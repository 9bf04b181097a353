import json
import shutil
from pathlib import Path

import pytest

from sparsedoc.common.errors import InputError
from sparsedoc.writers.outputs import Outputs
from tests.batch.jobs import EVERYTHING, pages_of, snapshot
from tests.ink import write_pdf

RELEASED = Path(__file__).with_name("format_1")  # Version 0.1.0 wrote `out`, from the first of two pages.
RELEASED_OUTPUTS = Outputs(EVERYTHING.formats, dpi=20)


@pytest.mark.parametrize("content", [b'{"mine": 1}', b'{"format_version": 1, "crops": true}\nx', b"\xff\n"])
def test_reading_an_input_folder_changes_nothing(run, tmp_path, content):
    write_pdf(tmp_path / "in/crops/a.pdf")
    (tmp_path / "in/job.jsonl").write_bytes(content)
    before = snapshot(tmp_path / "in")
    assert run(tmp_path / "in").pages == 1
    assert snapshot(tmp_path / "in") == before


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["job.jsonl", "detections.jsonl", "annotations.json"])
@pytest.mark.parametrize("content", [b"", b'{"mine": 1}'])
def test_a_foreign_file_is_refused_by_name(run, tmp_path, name, content, overwrite):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: was not written by sparsedoc"):
        run(write_pdf(tmp_path / "a.pdf"), outputs=EVERYTHING, overwrite=overwrite)
    assert snapshot(tmp_path / "out") == {name: content}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_foreign_file_in_place_of_the_detections_is_refused(run, tmp_path, overwrite):
    run(write_pdf(tmp_path / "a.pdf"))
    (tmp_path / "out/detections.jsonl").write_text("mine")
    with pytest.raises(InputError, match=r"detections\.jsonl: has been edited"):
        run(tmp_path / "a.pdf", overwrite=overwrite)
    assert (tmp_path / "out/detections.jsonl").read_text() == "mine"


@pytest.mark.parametrize("formats", [(), ("crops", "overlays", "page_xml")])
def test_earlier_files_stay_when_the_detections_have_been_moved_away(run, tmp_path, formats):
    out = tmp_path / "out"
    run(write_pdf(tmp_path / "a.pdf"), outputs=Outputs(["crops", "overlays", "page_xml"]))
    (out / "detections.jsonl").rename(tmp_path / "kept.jsonl")
    before = {name: content for name, content in snapshot(out).items() if "/" in name}
    assert run(write_pdf(tmp_path / "other/a.pdf", rotation=90), outputs=Outputs(formats)).pages == 1
    assert len(before) == 4 and before.items() <= snapshot(out).items()
    assert (out / "overlays/a~2-p0001.jpg").exists() == bool(formats)


def test_overwriting_keeps_a_crop_that_was_edited(run, tmp_path):
    crop = tmp_path / "out/crops/a-p0001-01-table.png"
    run(write_pdf(tmp_path / "a.pdf"), outputs=Outputs(["crops"]))
    crop.write_text("retouched")
    assert run(tmp_path / "a.pdf", outputs=Outputs(["crops"]), overwrite=True).pages == 1
    assert crop.read_text() == "retouched"


def test_a_page_whose_line_was_taken_out_is_done_again(run, tmp_path):
    run(write_pdf(tmp_path / "a.pdf", 2), outputs=EVERYTHING)
    lines = tmp_path / "out/detections.jsonl"
    lines.write_text(lines.read_text().split("\n", 1)[1])
    assert run(tmp_path / "a.pdf", outputs=EVERYTHING).pages == 1


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))
    return {"model": Path("ink.onnx"), "out": Path("out")}


def test_a_folder_of_the_first_release_resumes(run, released):
    tally = run("a.pdf", outputs=RELEASED_OUTPUTS, **released)
    assert (tally.earlier_pages, tally.pages) == (1, 1)
    assert pages_of(Path("out")) == [("a.pdf", 1), ("a.pdf", 2)]
    assert len(json.loads(Path("out/annotations.json").read_text())["annotations"]) == 2


def test_a_folder_of_the_first_release_is_overwritten_without_the_users_files(run, released):
    Path("out/crops/a-p0001-07-mine.png").write_text("mine")
    run("a.pdf", overwrite=True, **released)
    assert snapshot(Path("out")).keys() == {"job.jsonl", "detections.jsonl", "crops/a-p0001-07-mine.png"}


def test_a_header_may_gain_or_lack_optional_fields_but_not_a_later_version(run, released):
    journal = Path("out/job.jsonl")
    header, rest = journal.read_text().split("\n", 1)
    header = json.loads(header) | {"from_a_later_release": 3, "another_format": False}
    del header["margin"]
    journal.write_text(f"{json.dumps(header | {'format_version': 2})}\n{rest}")
    with pytest.raises(InputError, match="format version 2"):
        run("a.pdf", outputs=RELEASED_OUTPUTS, **released)
    journal.write_text(f"{json.dumps(header)}\n{rest}")
    assert run("a.pdf", outputs=RELEASED_OUTPUTS, **released).earlier_pages == 1


def test_an_input_folder_is_not_the_output_folder(run, tmp_path):
    write_pdf(tmp_path / "out/a.pdf")
    with pytest.raises(InputError, match="is an input"):
        run(tmp_path / "out")
