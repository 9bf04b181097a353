import hashlib
import json

import pytest

from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import LEDGER_NAME, OutputFolder, check_file_replaceable


def test_only_unchanged_own_files_are_replaced_or_removed(tmp_path):
    folder = OutputFolder(tmp_path)
    own, edited, foreign, link = (tmp_path / name for name in ("sub/own", "edited", "foreign", "link"))
    for file in (own, own, edited):
        folder.write_text(file, "ours")
    edited.write_text("corrected")
    foreign.write_text("ours")
    link.symlink_to(tmp_path / "nowhere")
    later = OutputFolder(tmp_path)
    for file, cause in ((edited, "has been edited"), (foreign, "was not written"), (link, "was not written")):
        with pytest.raises(InputError, match=f"{file.name}: {cause}"):
            later.write_text(file, "new")
    assert later.own_files() == [own]
    later.remove([own, edited, foreign, link])
    assert sorted(file.name for file in tmp_path.glob("[!.]*")) == ["edited", "foreign", "link"]
    assert (edited.read_text(), foreign.read_text()) == ("corrected", "ours")


@pytest.mark.parametrize("written", ["", "first\n"])
def test_a_log_may_grow_but_its_name_vouches_for_nothing(tmp_path, written):
    folder, log = OutputFolder(tmp_path), tmp_path / "log.txt"
    with folder.appending_to(log):
        log.write_text(written)
    log.write_text(written * 3)
    assert OutputFolder(tmp_path).owns(log)
    log.write_text("the user's own\n")
    with pytest.raises(InputError, match=r"log\.txt"), folder.appending_to(log):
        pass


def test_a_cut_ledger_loses_nothing_and_a_forged_one_reaches_no_other_folder(tmp_path):
    folder, outside = OutputFolder(tmp_path / "out"), tmp_path / "outside"
    outside.write_text("x")
    folder.write_text(folder.path / "a", "a")
    entry = {
        "format_version": 1,
        "file": "../outside",
        "kind": "file",
        "sha256": hashlib.sha256(b"x").hexdigest(),
    }
    with (folder.path / LEDGER_NAME).open("a") as ledger:
        ledger.write(f'\n{json.dumps(entry)}\n{{"format_ver')
    folder.write_text(folder.path / "b", "b")
    assert [file.name for file in OutputFolder(folder.path).own_files()] == ["a", "b"]


def test_locking_keeps_others_out_and_leaves_the_users_hidden_files(tmp_path):
    for name in (".lock", ".draft.partial"):
        (tmp_path / name).write_text("mine")
    with OutputFolder(tmp_path).locked(), pytest.raises(InputError, match="another run"):
        OutputFolder(tmp_path).locked().__enter__()
    assert [(tmp_path / name).read_text() for name in (".lock", ".draft.partial")] == ["mine"] * 2


def test_a_single_file_needs_both_proof_and_overwrite(tmp_path):
    file = tmp_path / "a"
    file.touch()
    check_file_replaceable(file, True, lambda _: True)
    with pytest.raises(InputError, match="--overwrite"):
        check_file_replaceable(file, False, lambda _: True)
    with pytest.raises(InputError, match="not written by sparsedoc"):
        check_file_replaceable(file, True, lambda _: False)
