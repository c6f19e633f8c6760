"""The README, the lock file and the wheel, as a new user meets them."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile

from packaging.requirements import Requirement


def test_the_readmes_example_prints_what_it_says(checkout, capsys):
    readme = (checkout / "README.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.*  # (.*)", example, re.M)


def test_the_readmes_commands_and_links_exist(checkout):
    readme = (checkout / "README.md").read_text(encoding="utf-8")
    targets = re.findall(r"^(\w+):", (checkout / "Makefile").read_text(), re.M)
    assert {"book", "test"} <= set(re.findall(r"(?:^|`)make (\w+)", readme, re.M)) <= set(targets)
    assert all((checkout / link).exists() for link in re.findall(r"\]\(([^)]+)\)", readme))


def test_the_lock_meets_the_declared_ranges(checkout):
    project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
    lock = (checkout / "requirements.txt").read_text()
    assert "://" not in lock
    for group in [project["dependencies"], *project["optional-dependencies"].values()]:
        for requirement in map(Requirement, group):
            versions = re.findall(rf"^{requirement.name}==(\S+)", lock, re.M)
            assert versions, requirement
            assert all(version in requirement.specifier for version in versions)


def test_the_wheel_runs_a_chapter_outside_the_checkout(checkout, tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, checkout]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    packaged = tmp_path / "installed" / "riskbounds" / "_book"
    assert len(list(packaged.rglob("*.ipynb"))) == len(list(checkout.glob("book/*/*.ipynb")))

    def riskbounds(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "riskbounds", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")},
            capture_output=True,
            text=True,
        )

    assert "inside a checkout" in riskbounds("refresh").stderr
    assert riskbounds("run", "model", "-p", "trials", "2").returncode == 0
    claims = json.loads((tmp_path / "runs/model/model.json").read_text("utf-8"))["claims"]
    assert [claim["verdict"] for claim in claims] == ["holds", "inconclusive"]
