from pathlib import Path

from sparsedoc.documents.finding import find_files


def test_files_that_are_left_out_are_counted_and_named(tmp_path, caplog):
    for name in ("a.JFIF", "b.pgm", "c.j2k", "d.avif", "e.HEIC", "notes.txt", "sheet.xlsx", ".hidden"):
        (tmp_path / name).touch()
    assert [Path(file).stem for file in find_files(tmp_path)] == list("abcde")
    assert "left out 2 files" in caplog.text
    assert "notes.txt" in caplog.text and "sheet.xlsx" in caplog.text
