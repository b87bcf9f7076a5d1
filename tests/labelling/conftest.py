import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests import toy


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def truth():
    return {row["id"]: row for row in toy.make_rows(200, seed=7)}


@pytest.fixture
def unlabelled(tmp_path, truth):
    rows = [row | {"label": None, "model": "m"} for row in truth.values()]
    return toy.write_jsonl(tmp_path / "data.jsonl", rows)


@contextmanager
def serving(*arguments):
    """Run `label` as a person would, and give the address that it prints, and its process."""
    command = [sys.executable, "-m", "autopyverifier", "label", *map(str, arguments)]

    def allow_ctrl_c():  # A test run in the background ignores it, and its children would too.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=allow_ctrl_c
    ) as process:
        try:
            found = filter(None, (re.search(r"http://\S+", line) for line in process.stderr))
            yield next(found)[0], process
        finally:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
