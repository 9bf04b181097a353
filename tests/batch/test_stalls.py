import signal
import subprocess
import sys
import time

import psutil

from tests.batch.jobs import pages_of
from tests.ink import write_pdf
from tests.pdfs import RECTANGLE, stalling_pdf


def test_a_stalled_page_is_reported_and_the_job_goes_on(run, tmp_path, caplog):
    (tmp_path / "a.pdf").write_bytes(stalling_pdf(RECTANGLE, b"/X Do", RECTANGLE))
    tally = run(tmp_path / "a.pdf", write_pdf(tmp_path / "b.pdf"), timeout=2)
    assert tally.failures == 1 and "a.pdf, page 2: was given up after 2 seconds" in caplog.text
    assert pages_of(tmp_path / "out") == [("a.pdf", 1), ("a.pdf", 3), ("b.pdf", 1)]


def test_ctrl_c_during_a_stall_exits_cleanly_and_leaves_no_process(ink_model, tmp_path):
    (tmp_path / "a.pdf").write_bytes(stalling_pdf(RECTANGLE, b"/X Do"))
    arguments = ["predict", "a.pdf", "--model", ink_model, "--out", "out", "--timeout", "900"]
    job = subprocess.Popen(
        [sys.executable, "-m", "sparsedoc", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
    )
    lines = tmp_path / "out/detections.jsonl"
    while job.poll() is None and not (lines.exists() and lines.stat().st_size):
        time.sleep(0.05)
    workers = psutil.Process(job.pid).children()
    job.send_signal(signal.SIGINT)
    assert job.communicate(timeout=60)[1].startswith("Stopped.")
    assert job.returncode == 130
    assert workers and not any(worker.is_running() for worker in workers)
