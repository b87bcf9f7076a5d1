import threading

import pytest

import autopyverifier as apv
from tests.fakes import FakeServer, judge_reply, scoring
from tests.serve.running import proxying
from tests.serve.talking import Agent
from tests.waiting import PATIENCE


@pytest.fixture(autouse=True)
def no_secrets(monkeypatch):
    monkeypatch.delenv("AUTOPYVERIFIER_TOKEN", raising=False)
    monkeypatch.delenv("AUTOPYVERIFIER_UPSTREAM_KEY", raising=False)


@pytest.fixture(autouse=True)
def quiet(monkeypatch):
    """Sets how long a stream may be silent. Until then, a busy machine starts none early."""

    def allow(seconds):
        monkeypatch.setattr("autopyverifier.serve._proxy._respond.QUIET_SECONDS", seconds)

    allow(PATIENCE)
    return allow


@pytest.fixture(scope="session")
def toy(toy_folder):
    with apv.load(toy_folder) as verifier:
        yield verifier


@pytest.fixture
def model():
    with FakeServer() as server:
        yield server


@pytest.fixture
def hybrid(toy, model):
    return apv.Hybrid(toy, apv.Judge("judge", base_url=model.url))


@pytest.fixture
def release(model):
    """The model answers nothing until this is set."""
    event = threading.Event()
    model.handler = lambda request: event.wait() and judge_reply(request)
    yield event
    event.set()


@pytest.fixture
def agent(model):
    model.handler = scoring(lambda output, request: float(output.split()[-1]))
    judge = apv.Judge("judge", base_url=model.url)
    with FakeServer() as upstream, proxying(upstream.url, judge=judge) as call:
        yield Agent(call, upstream)
