import functools
import http.server
import io
import pickle
import threading

import pytest
import safetensors.torch
import torch
from detectron2.utils.file_io import PathManager

from sparsedoc.checkpoint.sources import fetch_weights
from sparsedoc.common.errors import InputError

TENSORS = {"weight": torch.ones(2)}


def saved_by_torch(**options):
    buffer = io.BytesIO()
    torch.save(TENSORS, buffer, **options)
    return buffer.getvalue()


WEIGHTS = {
    "zipped.pth": saved_by_torch(),
    "legacy.pth": saved_by_torch(_use_new_zipfile_serialization=False),
    "model.safetensors": safetensors.torch.save(TENSORS),
    **{f"protocol{number}.pkl": pickle.dumps({"model": {}}, number) for number in (0, 1, 2, 5)},
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the folder `served` on this machine, and yields its address. Downloads go to `cache`."""
    monkeypatch.setenv("FVCORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    PathManager.set_logging(False)
    (tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.mark.parametrize(
    "page",
    [
        b"<!DOCTYPE html><title>Sign in</title>",
        b'\xef\xbb\xbf<?xml version="1.0"?><Error>AccessDenied</Error>',
        b'{"error":{"code": 403}}',
        b"Not Found",
    ],
)
def test_an_error_page_is_refused_and_does_not_block_the_next_try(server, tmp_path, page):
    (tmp_path / "served/model.pth").write_bytes(page)
    with pytest.raises(InputError, match=r"model\.pth: the download is not a weights file"):
        fetch_weights(f"{server}/model.pth")
    assert not list((tmp_path / "cache").rglob("model.pth"))
    (tmp_path / "served/model.pth").write_bytes(WEIGHTS["zipped.pth"])
    assert fetch_weights(f"{server}/model.pth").read_bytes() == WEIGHTS["zipped.pth"]


@pytest.mark.parametrize("name", WEIGHTS)
def test_weights_stay_in_the_cache(server, tmp_path, name):
    (tmp_path / "served" / name).write_bytes(WEIGHTS[name])
    fetch_weights(f"{server}/{name}")
    (tmp_path / "served" / name).unlink()
    assert fetch_weights(f"{server}/{name}").read_bytes() == WEIGHTS[name]


def test_a_missing_file_is_named(server):
    with pytest.raises(InputError, match=r"absent\.pth: cannot be downloaded .*404"):
        fetch_weights(f"{server}/absent.pth")


def test_a_file_outside_the_cache_is_never_deleted(server, tmp_path, monkeypatch):
    own = tmp_path / "notes.pth"
    own.write_text("not weights")
    monkeypatch.setattr(PathManager, "get_local_path", lambda _: str(own))
    with pytest.raises(InputError, match="not a weights file"):
        fetch_weights("mounted://notes.pth")
    assert own.exists()
