import pytest

from autopyverifier.learning import _harden, _steps


@pytest.fixture
def bare_steps(monkeypatch):
    """Leave out the audit and the report, which take most of the time of a small `learn`."""
    monkeypatch.setattr(_steps, "for_people", lambda *_: {})
    monkeypatch.setattr(_steps, "harden", lambda *given, attack: _harden.harden(*given, False))
