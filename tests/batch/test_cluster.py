import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.batch.jobs import lines_of
from tests.ink import write_pdf


@pytest.fixture
def proxy():
    """An environment that sends all HTTP to a server of the test's own, and the addresses that it got."""
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        others = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        yield (
            others | {"http_proxy": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"},
            asked,
        )
        server.shutdown()


def test_ray_gives_the_same_results_with_no_model_on_the_driver_and_no_calls_outside(
    run, ink_model, tmp_path, proxy
):
    write_pdf(tmp_path / "in/a.pdf", 20)
    (tmp_path / "in/b.png").write_bytes(b"junk")
    write_pdf(tmp_path / "in/c.pdf", 15, rotation=90)
    run(tmp_path / "in")
    environment, asked = proxy
    script = (
        "import sys; sys.modules.update(openvino=None, onnxruntime=None); import sparsedoc.cli as c; c.main()"
    )
    arguments = ["predict", tmp_path / "in", "--model", ink_model, "--out", tmp_path / "ray", "--crops"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments, "--ray", "local"],
        env=environment,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert (done.returncode, done.stderr.count("Skipped")) == (1, 1), done.stderr
    assert lines_of(tmp_path / "ray") == lines_of(tmp_path / "out")
    assert len(list((tmp_path / "ray/crops").iterdir())) == 35
    assert not asked
