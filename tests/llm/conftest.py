import pytest


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    seconds = []
    monkeypatch.setattr("autopyverifier.llm._client.sleep", seconds.append)
    return seconds
