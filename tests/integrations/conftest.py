import pytest

import autopyverifier as apv
from autopyverifier.hybrid import Hybrid
from autopyverifier.judge import Judge
from tests.fakes import FakeServer, scoring


@pytest.fixture(scope="session")
def verifier(toy_folder):
    with apv.load(toy_folder) as loaded:
        loaded.card["gameable"] = []  # Or its covered passes would go to the judge.
        yield loaded


@pytest.fixture
def server(monkeypatch):
    """A judge that likes an output if it has the word "hundred"."""
    with FakeServer(scoring(lambda output, _: 0.9 if "hundred" in output else 0.2)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def hybrid(verifier, server):
    return Hybrid(verifier, Judge("fake", cache=False))
