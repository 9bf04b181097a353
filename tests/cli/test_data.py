import os

import numpy as np
from PIL import Image

from dataset_registry import read_splits
from tests.dataset_registry import stand_ins
from tests.helpers import command, write_coco


def test_check_counts_and_draws_in_an_ascii_locale(tmp_path):
    stand_ins.label_img(tmp_path / "set")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = command("data", "check", tmp_path / "set", "--sheet", tmp_path / "sheet.png", env=ascii_only)
    assert done.returncode == 0, done.stderr
    assert "1 pages" in done.stdout and "2 boxes" in done.stdout and "No problems" in done.stdout
    # The page is drawn 1.12 times its size, 8 pixels in; the table's right edge is at 240.
    row = np.asarray(Image.open(tmp_path / "sheet.png"))[8 + 112]
    assert (row[8 + 268] != 255).any() and (row[8 + 260] == 255).all()


def test_check_lists_every_faulty_file_and_fails(tmp_path):
    stand_ins.pod(tmp_path)
    for name in ("b", "c"):
        stand_ins.put(tmp_path / f"Annotations/{name}.xml", "<document>")
    stand_ins.icdar(tmp_path / "Annotations/d.xml")
    done = command("data", "check", tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert all(
        text in done.stdout for text in ("b.xml: not valid XML", "c.xml: not valid XML", "the image d ")
    )


def test_convert_replaces_nothing_unasked(tmp_path):
    stand_ins.unlv(tmp_path / "set")
    out = stand_ins.put(tmp_path / "out.json", "precious")
    assert command("data", "convert", tmp_path / "set", "--out", out).returncode == 1
    assert out.read_text() == "precious"
    assert (
        "1 boxes"
        in command(
            "data", "convert", tmp_path / "set", "--out", out, "--overwrite", "--classes", "table"
        ).stdout
    )


def test_split_writes_a_folder_that_reads_as_splits(tmp_path):
    path = write_coco(tmp_path / "set", {f"d{n // 2}_{n}.png": [("table", (5, 5, 9, 9))] for n in range(20)})
    assert (
        command("data", "split", path, "--out", tmp_path / "out", "--val", 0.2, "--test", 0.1).returncode == 0
    )
    assert {name: len(part) for name, part in read_splits(tmp_path / "out").items()} == {
        "train": 14,
        "val": 4,
        "test": 2,
    }
    assert "No problems" in command("data", "check", tmp_path / "out").stdout
