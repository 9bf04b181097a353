import errno

import pytest

from sparsedoc.common.errors import InputError
from sparsedoc.common.files import atomic_file, write_text


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    write_text(tmp_path / "a.txt", "old")
    with (
        pytest.raises(InputError, match=r"a\.txt: cannot be written \(No space"),
        atomic_file(tmp_path / "a.txt") as file,
    ):
        file.write(b"half of the new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.txt": "old"}
