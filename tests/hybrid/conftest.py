import shutil

import pytest

import autopyverifier as apv
from tests.fakes import FakeServer, scoring


@pytest.fixture
def server(monkeypatch):
    with FakeServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def folder(toy_folder, tmp_path):
    """A copy of the toy verifier, which a test may calibrate."""
    return shutil.copytree(toy_folder, tmp_path / "verifier")


@pytest.fixture
def dial(tmp_path):
    """A verifier whose score is the output's first word. It covers up to 0.1 and from 0.9."""
    (tmp_path / "dial").mkdir()
    (tmp_path / "dial" / "verifier.py").write_text(
        "def verify(query, output, context=None):\n"
        "    score = float(output.split()[0])\n"
        "    return score >= 0.5, score, not 0.1 < score < 0.9, 'The dial.', 'code', None\n"
    )
    return apv.load(tmp_path / "dial", trusted=True)


@pytest.fixture
def hybrid(dial, server):
    """The dial, with a judge whose score is the output's last word."""
    server.handler = scoring(lambda output, request: float(output.split()[-1]))
    return apv.Hybrid(dial, "judge")
