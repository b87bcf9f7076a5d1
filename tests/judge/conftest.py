import pytest

from tests.fakes import FakeServer, scoring


@pytest.fixture
def server(monkeypatch):
    """A judge whose score for an output is the last number in it."""
    with FakeServer(scoring(lambda output, request: float(output.split()[-1]))) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
