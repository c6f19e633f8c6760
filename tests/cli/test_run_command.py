import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from riskbounds.cli import main


def read_csv(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tinny", "did you mean 'tiny'"),
        ("tiny -p sized 3", "did you mean 'size'"),
        ("tiny -p size many", "size must be a whole number"),
        ("tiny -p size 1", "size must be at least 2"),
        ("tiny -p scales -1e-3,2", "scales must be above 0"),
        ("tiny -p mood cross", "mood must be one of calm, raise, hang"),
        ("tiny -f missing.yml", "missing.yml"),
        ("tiny -f book/index.md", "index.md"),
        ("tiny --sweep sise 1,2", "did you mean 'size'"),
        ("tiny --out book/part", "riskbounds did not write it"),
        ("tiny --out _toc.yml", "not a folder"),
    ],
)
def test_bad_input_gets_one_line(tiny, capsys, arguments, message):
    assert main(["run", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("runs").exists()


def test_run_writes_every_file_and_a_failure_keeps_them(tiny, capsys):
    out = Path("out")
    out.mkdir()
    (out / "mine.txt").write_text("keep")
    Path("given.yml").write_text("size: 50\nscales: [1e-3, 2]\n")
    assert main(["run", "tiny", "-f", "given.yml", "-p", "size", "5e0", "--out", "out"]) == 0
    assert "Lemma A.4: fails" in capsys.readouterr().out

    summary = json.loads((out / "tiny.json").read_text())
    assert summary["parameters"] == {"seed": 0, "size": 5, "scales": [0.001, 2.0], "mood": "calm"}
    assert summary["claims"][0]["values"] == {"size": 5, "total": 2.001}
    assert "numpy" in summary["versions"]
    heights = [float(row["y"]) for row in read_csv(out / "tiny-curve.csv")]
    assert heights[5:] == pytest.approx([2000 * height for height in heights[:5]])
    assert (out / "tiny-curve.pdf").read_bytes().startswith(b"%PDF")
    assert "injected-parameters" in (out / "tiny.ipynb").read_text(encoding="utf-8")

    before = {path: path.read_bytes() for path in out.glob("*.*") if path.is_file()}
    assert main(["run", "tiny", "-p", "mood", "raise", "--out", "out"]) == 1
    assert capsys.readouterr().err.endswith("riskbounds: chapter tiny failed: mood is bad\n")
    assert {path: path.read_bytes() for path in before} == before
    assert before[out / "mine.txt"] == b"keep"


def test_the_page_of_a_run_typesets_by_itself(tiny, browser):
    assert main(["run", "tiny"]) == 0
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("runs/tiny/tiny.html").resolve().as_uri())
    page.evaluate("MathJax.startup.promise")
    assert page.locator("mjx-container").count() == 3
    assert page.locator(".statement .admonition-title").inner_text() == "Lemma A.4"
    assert page.locator("figcaption").inner_text().startswith("Figure 2.")
    assert "Belkin" in page.inner_text("main")
    assert len(requests) == 1


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_names_the_chapter_and_stops_its_kernel(tiny, interrupt):
    # A shell's background job starts with SIGINT ignored.
    process = subprocess.Popen(
        [sys.executable, "-m", "riskbounds", "run", "tiny", "-p", "mood", "hang"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("started").exists():
        assert process.poll() is None
        time.sleep(0.05)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(interrupt)
    message = process.communicate()[1]
    assert process.returncode == 130
    assert "interrupted during chapter tiny" in message
    assert "Traceback" not in message
    assert not Path("runs").exists()
    survivors = psutil.wait_procs(children, timeout=2)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in survivors)


def test_a_sweep_keeps_the_values_that_worked(tiny):
    assert main(["run", "tiny", "-p", "size", "20", "--sweep", "mood", "raise,calm,odd"]) == 1
    rows = read_csv("runs/tiny/tiny-sweep.csv")
    assert [row["mood"] for row in rows] == ["raise", "calm", "odd"]
    assert (rows[1]["verdict"], rows[1]["size"], rows[1]["error"]) == ("holds", "20", "")
    assert rows[0]["error"] == "mood is bad"
    assert "must be one of" in rows[2]["error"]
    assert Path("runs/tiny/mood=calm/tiny.html").is_file()

    assert main(["run", "tiny", "--sweep", "mood", "raise"]) == 1
    assert read_csv("runs/tiny/tiny-sweep.csv") == rows


def test_a_scheduler_gets_the_chapters_work(tiny, edit):
    distributed = pytest.importorskip("distributed")
    where = "__import__('joblib').Parallel()([(__import__('os').getpid, (), {})])[0]"
    edit("sum(scales)", where)
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert main(["run", "tiny", "--scheduler", cluster.scheduler_address]) == 0
    summary = json.loads(Path("runs/tiny/tiny.json").read_text())
    assert summary["claims"][0]["values"]["total"] == os.getpid()
    assert "distributed" not in Path("runs/tiny/tiny.ipynb").read_text(encoding="utf-8")


def test_an_unreachable_scheduler_is_named(tiny, capsys):
    pytest.importorskip("distributed")
    with socket.socket() as ours_and_not_listening:
        ours_and_not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours_and_not_listening.getsockname()[1]}"
        assert main(["run", "tiny", "--scheduler", address]) == 2
    assert f"cannot reach a Dask scheduler at {address}" in capsys.readouterr().err
