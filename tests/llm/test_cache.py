import pytest

from autopyverifier.llm import Client
from autopyverifier.llm._cache import FILE_NAME, cache_folder
from tests.fakes import Answer, FakeServer, script


@pytest.fixture
def server():
    with FakeServer(script(*"abcdefgh")) as server:
        yield server


def test_a_cached_reply_equals_the_fresh_one(server):
    server.handler = script(Answer([{" A": 0.6, " B": 0.4}], "hmm", "length"))
    fresh, again = (
        Client("m", base_url=server.url).complete("hi", logprobs=2, prefill="Score:") for _ in "12"
    )
    assert (fresh.cached, again.cached) == (False, True)
    assert (fresh, fresh.usage) == (again, again.usage)
    assert len(fresh.tokens[0].alternatives) == 2


def test_each_sample_model_server_and_setting_has_its_own_reply(server):
    client = Client("m", base_url=server.url)
    options = [{}, {"sample": 1}, {"sample": 2}, {"temperature": 1}, {"sample": 1}]
    assert [client.complete("hi", **option).text for option in options] == list("abcdb")
    assert [request.body.get("seed") for request in server.requests] == [None, 1, 2, 0]
    assert Client("other", base_url=server.url).complete("hi").text == "e"
    with FakeServer(script("z")) as elsewhere:
        assert Client("m", base_url=elsewhere.url).complete("hi").text == "z"


def test_the_cache_can_be_turned_off(server, monkeypatch):
    Client("m", base_url=server.url).complete("hi")
    assert Client("m", base_url=server.url, cache=False).complete("hi").text == "b"
    monkeypatch.setenv("AUTOPYVERIFIER_CACHE", "off")
    assert [Client("m", base_url=server.url).complete("hi").text for _ in "12"] == ["c", "d"]


def test_empty_and_forgotten_replies_are_asked_for_again(server):
    server.handler = script("", "useless", "good")
    client = Client("m", base_url=server.url)
    client.complete("hi")
    client.forget(client.complete("hi"))
    assert client.complete("hi").text == "good"


def test_a_broken_cache_warns_once_and_costs_only_calls(server, caplog):
    (cache_folder() / FILE_NAME).write_text("not a database" * 100)
    client = Client("m", base_url=server.url)
    assert [client.complete("hi").text for _ in "12"] == ["a", "b"]
    assert caplog.text.count("AUTOPYVERIFIER_CACHE") == 1


def test_the_default_is_the_users_cache_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("AUTOPYVERIFIER_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "autopyverifier"
