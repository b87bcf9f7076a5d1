import multiprocessing
import pickle
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from autopyverifier.errors import InputError
from autopyverifier.llm import Client, ModelError, ModelOutage, ModelSetupError, Usage
from tests.fakes import HANG_UP, FakeServer, Raw, error, script

KEY = "sk-test-0123456789"


def echo(request):
    return request.text


def test_a_local_server_needs_no_key_and_usage_is_counted():
    with FakeServer(echo) as server:
        client = Client("m", base_url=server.url)
        assert client.complete("one two three").text == "one two three"
        assert client.complete("one two three").cached
    assert client.usage == Usage(calls=1, cached_replies=1, prompt_tokens=3, completion_tokens=3)


def test_the_url_and_key_come_from_the_environment(monkeypatch):
    with FakeServer(echo, key=KEY) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
        monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
        assert Client("m").complete("hi").text == "hi"


def test_a_lone_surrogate_does_not_stop_a_call():
    with FakeServer(echo) as server:
        assert Client("m", base_url=server.url).complete("a\ud800").text == "a?"


@pytest.mark.parametrize(
    ("model", "key", "path", "fix"),
    [
        ("m", "sk-wrong-0123456789", "/v1", "Set OPENAI_API_KEY"),
        ("m", None, "/v1", "Set OPENAI_API_KEY"),
        ("typo", KEY, "/v1", "model's name.*`typo` does not exist"),
        ("m", KEY, "", "usually ends in /v1"),
        ("m", "sk-one\ntwo", "/v1", "line break"),
    ],
)
def test_a_wrong_setting_fails_at_once_and_names_the_fix(model, key, path, fix, waits):
    with FakeServer(echo, key=KEY, models=["m"]) as server:
        client = Client(model, base_url=server.url.removesuffix("/v1") + path, api_key=key)
        with pytest.raises(ModelSetupError, match=fix) as caught:
            client.complete("hi")
    assert not waits
    assert "sk-" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("response", "fix"),
    [
        (Raw(200, "<html>Sign in</html>"), "not an OpenAI-compatible"),
        (error(429, "Out of credit", code="insufficient_quota"), "credit"),
        (error(400, "Your credit balance is too low to access the API."), "credit"),
        (error(400, "Guthaben aufgebraucht"), "credit"),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "OPENAI_API_KEY"),
        (error(404, "model 'm' not found"), "model's name"),
    ],
)
def test_other_servers_words_for_a_wrong_setting(response, fix):
    with FakeServer(script(response)) as server, pytest.raises(ModelSetupError, match=fix):
        Client("m", base_url=server.url).complete("hi")
    assert len(server.requests) <= 2


@pytest.mark.parametrize("url", ["127.0.0.1:8080", "http://127.0.0.1:port/v1"])
def test_a_malformed_url_is_named(url):
    with pytest.raises(ModelSetupError, match="not a server's address"):
        Client("m", base_url=url).complete("hi")


def test_a_secret_in_the_url_is_refused_without_being_shown():
    with pytest.raises(InputError) as caught:
        Client("m", base_url="http://me:hunter2@127.0.0.1/v1")
    assert "hunter2" not in str(caught.value)


def test_no_server_fails_at_once_but_an_outage_after_success_is_retried(waits):
    with FakeServer(echo) as server:
        client = Client("m", base_url=server.url)
        client.complete("one")
    with pytest.raises(ModelSetupError, match="Cannot connect"):
        Client("m", base_url=server.url).complete("two")
    assert not waits
    with pytest.raises(ModelOutage, match="keeps failing"):
        client.complete("two")
    assert len(waits) == 6
    assert waits == sorted(waits)


def test_a_long_outage_is_waited_out_once_and_recovery_restores_retries(waits):
    with FakeServer(script(error(503, "down"))) as server:
        client = Client("m", base_url=server.url)
        for prompt in "abc":
            with pytest.raises(ModelError, match="down"):
                client.complete(prompt)
        assert len(waits) == 6
        server.handler = script("up", error(503, "down"), "up again")
        assert [client.complete(prompt).text for prompt in "ab"] == ["up", "up again"]


def test_passing_faults_are_retried_and_retry_after_is_honoured(waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=110), usegmt=True)
    faults = [
        error(429, "slow down", retry_after=7),
        Raw(429, {}, {"retry-after-ms": "250"}),
        error(503, "busy", retry_after=date),
        HANG_UP,
        Raw(200, {"choices": []}),
        Raw(502, "<html>Bad gateway</html>"),
    ]
    with FakeServer(script(*faults, "at last")) as server:
        assert Client("m", base_url=server.url).complete("hi").text == "at last"
    assert waits[:2] == pytest.approx([7, 0.25])
    assert 10 < waits[2] <= 110


@pytest.mark.parametrize(
    ("response", "words"),
    [(error(400, "Content filtered"), "Content filtered"), (error(429, "x", 3600), "quota")],
)
def test_what_a_retry_cannot_mend_fails_that_call_only(response, words):
    with FakeServer(script(response, "fine")) as server:
        client = Client("m", base_url=server.url)
        with pytest.raises(ModelError, match=words) as caught:
            client.complete("hi")
        assert not isinstance(caught.value, ModelSetupError)
        assert client.complete("hi").text == "fine"


def test_a_silent_server_times_out():
    release = threading.Event()
    with FakeServer(lambda request: release.wait() and "late") as server:
        with pytest.raises(ModelError, match="no reply within"):
            Client("m", base_url=server.url, timeout=0.3).complete("hi")
        release.set()


def test_concurrency_is_used_and_bounded():
    together = threading.Barrier(3, timeout=60)
    with FakeServer(lambda request: str(together.wait())) as server, ThreadPoolExecutor(9) as pool:
        list(pool.map(Client("m", base_url=server.url, concurrency=3).complete, "abcdefghi"))
    assert server.most_at_once == 3


def test_equal_requests_in_flight_are_paid_for_once():
    with FakeServer(echo) as server, ThreadPoolExecutor(8) as pool:
        list(pool.map(Client("m", base_url=server.url).complete, ["same"] * 8))
    assert len(server.requests) == 1


def test_the_key_is_in_no_pickle_repr_or_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("AUTOPYVERIFIER_CACHE", str(tmp_path))
    with FakeServer(lambda request: request.headers["authorization"], key=KEY) as server:
        client = Client("m", base_url=server.url, api_key=KEY)
        client.complete("hi")
        cache = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        assert b"Bearer" in cache
        assert KEY.encode() not in pickle.dumps(client) + cache + repr(client).encode()
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        assert pickle.loads(pickle.dumps(client)).complete("again").text == "Bearer [key]"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_a_call_works_and_shares_the_cache():
    arrived, release = threading.Event(), threading.Event()

    def handler(request):
        if request.text == "slow":
            arrived.set()
            release.wait()
        return request.text

    with FakeServer(handler) as server, ThreadPoolExecutor(1) as pool:
        client = Client("m", base_url=server.url, concurrency=1)
        pool.submit(client.complete, "slow")
        arrived.wait()
        child = multiprocessing.get_context("fork").Process(target=client.complete, args=["child"])
        child.start()
        child.join(120)
        child.kill()
        release.set()
        assert client.complete("child").cached


def test_importing_does_not_import_openai():
    code = "import sys, autopyverifier.judge as j; j.Judge('m'); sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
