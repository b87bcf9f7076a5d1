"""The README's commands, in a fresh clone and in a fresh environment."""

import json
import os
import subprocess
import sys

import pytest

from tests.docs import ROOT, fences

pytestmark = pytest.mark.slow


def shell(command, cwd, *first_on_path):
    path = os.pathsep.join([*map(str, first_on_path), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHON": sys.executable}
    done = subprocess.run(
        ["bash", "-ec", command], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_the_readme_installs_and_shows_a_result(tmp_path):
    shell(f"git clone -q '{ROOT}' clone", tmp_path)
    (example,) = [
        fence.code for fence in fences("README.md") if fence.run_by == "tests/test_install.py"
    ]
    without_the_tests = "\n".join(line for line in example.splitlines() if "make test" not in line)
    assert "Macro-F1" in shell(without_the_tests, tmp_path / "clone")


def test_a_wheel_and_a_git_url_do_the_same_job_outside_the_checkout(tmp_path):
    shell(f"'{sys.executable}' -m venv env && env/bin/pip -q wheel --no-deps '{ROOT}'", tmp_path)
    data = ROOT / "devsets" / "json_extraction"
    scripts = []
    for source in ("./*.whl", f"--force-reinstall --no-deps 'git+{ROOT.as_uri()}'"):
        commands = (
            f"pip -q install {source}\n"
            f"autopyverifier learn '{data}' --out out\n"
            f"autopyverifier eval out '{data}/test.jsonl' --json"
        )
        assert (
            json.loads(shell(commands, tmp_path, tmp_path / "env" / "bin"))["macro_f1"]["value"]
            > 0.9
        )
        scripts.append((tmp_path / "out" / "verifier.py").read_text())
    assert scripts[0] == scripts[1]
