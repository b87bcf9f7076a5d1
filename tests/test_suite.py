"""The test suite's own properties."""

import os
import subprocess
import sys

import pytest

from tests.docs import ROOT

# A name may show only part of a parameter, so the whole of each text parameter is compared too.
COLLECT = """
import sys, zlib, pytest

class Describe:
    def pytest_collection_finish(self, session):
        for item in session.items:
            values = item.callspec.params.values() if hasattr(item, "callspec") else ()
            texts = [value for value in values if isinstance(value, str | bytes)]
            print("case", ascii(item.nodeid), zlib.crc32(ascii(texts).encode()))

sys.exit(pytest.main(["--collect-only", "-qq", "-m", ""], plugins=[Describe()]))
"""


def collected(hash_seed):
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    command = [sys.executable, "-c", COLLECT]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [line for line in done.stdout.splitlines() if line.startswith("case ")]


@pytest.mark.slow
def test_cases_do_not_depend_on_the_clock_the_hash_seed_or_an_address():
    """Parallel workers refuse to run if they collect different names."""
    first, second = collected("1"), collected("2")
    assert any("test_suite.py" in case for case in first)
    assert first == second
