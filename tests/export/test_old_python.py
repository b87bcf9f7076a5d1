"""Whatever can end up in a script runs on Python 3.9."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from autopyverifier.export import Module
from tests.docs import ROOT

PACKAGE = ROOT / "autopyverifier"
NEWER = re.compile(
    r"""zip\(.*strict= | \bpairwise\b | \.bit_count\( | \bitertools\.batched\b
    | isinstance\([^()]*,\ [\w.]+\ \| | from_bytes\([^,]*$ | [*+?]\+(?<!\\[*+?]\+)[^\w\s]*' | \(\?>""",
    re.VERBOSE | re.MULTILINE,
)


def python_3_9():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in (*pyenv.glob("versions/3.9*/bin/python"), shutil.which("python3.9")):
        if python and subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            return python
    return pytest.skip("there is no Python 3.9 here")


@pytest.mark.parametrize(
    "path",
    [*sorted(PACKAGE.glob("toolkit/_[a-z]*.py")), PACKAGE / "export/_frame.py"],
    ids=lambda path: path.name,
)
def test_no_helper_uses_a_later_feature(path):
    for definition in Module(path.read_text(encoding="utf-8")).definitions:
        code = ast.unparse(ast.parse(definition.text, feature_version=(3, 9)))
        assert not NEWER.search(code), definition.text


@pytest.mark.parametrize("name", ["word_problems", "json_extraction"])
def test_a_script_gives_the_same_verdicts_there(name):
    def verdicts(python):
        script = ROOT / "generated_verifiers" / name / "verifier.py"
        command = [python, "-I", script, ROOT / "devsets" / name / "test.jsonl"]
        return list(map(json.loads, subprocess.check_output(command).splitlines()))

    assert verdicts(python_3_9()) == verdicts(sys.executable) != []
