import pytest

from sparsedoc.common.errors import InputError
from tests.cli.test_evaluate import invoke


def test_only_an_earlier_export_is_replaced_and_only_on_request(ink_model, tmp_path):
    (tmp_path / "mine.onnx").write_text("another program's")
    with pytest.raises(InputError, match=r"mine\.onnx: was not written by sparsedoc"):
        invoke("export", "starter", "--out", tmp_path / "mine.onnx", "--overwrite")
    with pytest.raises(InputError, match="pass --overwrite"):
        invoke("export", "starter", "--out", ink_model)
