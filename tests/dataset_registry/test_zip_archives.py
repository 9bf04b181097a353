import stat
import zipfile
from pathlib import Path

import pytest

from dataset_registry import read_dataset, read_splits, unpacking
from sparsedoc.common.errors import InputError
from tests.dataset_registry import stand_ins
from tests.dataset_registry.stand_ins import OBJECTS
from tests.helpers import contents


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("SPARSEDOC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def archive(tmp_path):
    return stand_ins.zipped(stand_ins.unlv, tmp_path / "set.zip")


def add(archive, member, content=b"x", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr(member, content, method)


def written_files(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_an_archive_is_unpacked_once_and_again_when_it_changes(archive, cache):
    first = Path(read_dataset(archive).pages.files[0])
    written = first.stat().st_ctime_ns
    assert first.is_relative_to(cache)
    assert Path(read_dataset(archive).pages.files[0]).stat().st_ctime_ns == written
    stand_ins.zipped(stand_ins.label_img, archive)
    assert contents(read_dataset(archive)) == {"頁.JPG": OBJECTS}


def test_a_folder_may_hold_an_archive_for_each_split(tmp_path):
    stand_ins.zipped(stand_ins.cvat, tmp_path / "set/train.zip")
    stand_ins.zipped(stand_ins.labelme, tmp_path / "set/valid.zip")
    found = {split: contents(dataset) for split, dataset in read_splits(tmp_path / "set").items()}
    assert found == {"train": {"scan.png": OBJECTS}, "val": {"a.png": OBJECTS}}


@pytest.mark.parametrize(
    "name", ["../../../../out.txt", "a\\..\\..\\out.txt", "{folder}/out.txt", "C:/out.txt"]
)
def test_no_member_is_written_outside(archive, tmp_path, name):
    add(archive, name.format(folder=tmp_path))
    with pytest.raises(InputError, match=r"set\.zip.*outside"):
        read_dataset(archive)
    assert written_files(tmp_path) == ["set.zip"]


def test_links_are_refused(archive):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    add(archive, link, b"images")
    with pytest.raises(InputError, match="'link' is a link"):
        read_dataset(archive)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_FILES", 3, "3 files"), ("MAX_BYTES", 10**6, "GB"), ("RATIO_APPLIES_FROM", 10**6, "200 times")],
)
def test_limits_are_kept_before_anything_is_written(archive, cache, monkeypatch, limit, value, cause):
    add(archive, "zeros", bytes(4 * 10**6))
    monkeypatch.setattr(unpacking, limit, value)
    with pytest.raises(InputError, match=f"limit of.*{cause}"):
        read_dataset(archive)
    assert not cache.exists()


def test_a_damaged_archive_leaves_nothing_behind(archive, cache):
    add(archive, "last.txt", b"sound", zipfile.ZIP_STORED)
    archive.write_bytes(archive.read_bytes().replace(b"sound", b"wrong"))
    with pytest.raises(InputError, match=r"set\.zip.*CRC"):
        read_dataset(archive)
    assert written_files(cache) == []
