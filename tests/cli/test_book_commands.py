import json
from pathlib import Path

import pytest

from riskbounds.cli import main

BREAK_THE_CHAPTER = (r"mood: str = \"calm\"", r"mood: str = \"raise\"")


def test_list_shows_parameters_and_stored_verdicts(tiny, capsys):
    assert main(["list", "--json"]) == 0
    listing = json.loads(capsys.readouterr().out)
    (chapter,) = listing["chapters"]
    assert (listing["format"], chapter["name"], chapter["title"]) == (1, "tiny", "A tiny chapter")
    assert chapter["parameters"]["size"]["default"] == 300
    assert chapter["claims"][0]["verdict"] == "holds"
    assert main(["list"]) == 0
    assert "Lemma A.4: holds" in capsys.readouterr().out


def test_check_passes_with_another_thread_count(tiny, monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "2")
    assert main(["check"]) == 0


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("norm(solution))", "norm(solution) * 1.00001)", "stdout"),
        ("1.0 * scale", "1.001 * scale", "solution y[0]"),
        ('"execution_count": 2', '"execution_count": null', "no stored run"),
    ],
    ids=["changed number", "scaled series", "cell never run"],
)
def test_check_fails(edit, capsys, old, new, reason):
    edit(old, new)
    assert main(["check", "tiny"]) == 1
    report = capsys.readouterr().out
    assert "Chapter tiny" in report
    assert reason in report


def test_a_second_refresh_changes_nothing_whatever_the_users_setup(tiny, tmp_path, monkeypatch):
    kernel = tmp_path / "kernels" / "python3"
    kernel.mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "Another", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "1")
    Path("numpy.py").write_text("raise SystemError")
    before = tiny.read_bytes()
    assert main(["refresh"]) == 0
    assert tiny.read_bytes() == before


@pytest.mark.parametrize("command", ["refresh", "build"])
def test_a_failing_chapter_is_named_and_nothing_is_written(tiny, edit, capsys, command):
    edit(*BREAK_THE_CHAPTER)
    before = tiny.read_bytes()
    assert main([command]) == 1
    assert "chapter tiny failed: mood is bad" in capsys.readouterr().err
    assert tiny.read_bytes() == before
    assert not Path("_build").exists()


def test_build_reruns_and_a_warning_then_leaves_that_site_whole(tiny, edit, capsys):
    edit("size: int = 300", "size: int = 7")
    source = tiny.read_bytes()
    assert main(["build"]) == 0
    assert "index.html" in capsys.readouterr().out
    assert tiny.read_bytes() == source
    front = Path("_build/html/book/index.html")
    built = front.read_text(encoding="utf-8")
    assert "&nbsp;fails" in built
    assert 'href="part/tiny.html#verdict-lemma-a-4"' in built

    edit("../index.md", "../nowhere.md")
    assert main(["build", "--stored"]) == 1
    assert "tiny.ipynb" in capsys.readouterr().err
    assert front.read_text(encoding="utf-8") == built
