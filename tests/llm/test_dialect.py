from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from autopyverifier.llm import Client, ContextOverflow, ModelError
from tests.fakes import Answer, FakeServer, behaviours, error, script

OPTIONS = {"max_tokens": 4, "temperature": 0.5, "logprobs": 20, "prefill": "Score:"}


def grade(request):
    return Answer(([] if request.prefill else ["Score", ":"]) + [{" A": 0.75, " B": 0.25}])


@pytest.mark.parametrize("behaviour", behaviours.WITH_LOGPROBS + behaviours.WITHOUT_LOGPROBS)
def test_every_server_is_learned_once_even_from_many_threads(behaviour):
    with FakeServer(grade, behaviour) as server, ThreadPoolExecutor(4) as pool:
        client = Client("m", base_url=server.url)
        for reply in pool.map(partial(client.complete, **OPTIONS), "abcd"):
            assert (reply.text + reply.reasoning).startswith("Score: A")
            if behaviour in behaviours.WITH_LOGPROBS:
                expected = {" A": 0.75, " B": 0.25}
                assert dict(reply.tokens[-1].alternatives) == pytest.approx(expected)
            else:
                assert reply.tokens == ()
        server.requests.clear()
        client.complete("new", **OPTIONS)
        assert Client("m", base_url=server.url).complete("a", **OPTIONS).cached
        assert len(server.requests) == 1


def test_a_reasoning_model_gives_up_only_what_it_must():
    with FakeServer(grade, behaviours.openai_reasoning) as server:
        client = Client("m", base_url=server.url)
        client.complete("score", **OPTIONS)
        client.complete("think", max_tokens=1000)
    scoring, thinking = (request.body for request in server.requests[-2:])
    assert (scoring["top_logprobs"], scoring["reasoning_effort"]) == (5, "none")
    assert "reasoning_effort" not in thinking
    assert thinking["max_completion_tokens"] == 1000


def test_a_lower_cap_on_logprobs_is_read_from_the_error():
    with FakeServer(grade, partial(behaviours.vllm, cap=10)) as server:
        Client("m", base_url=server.url).complete("hi", **OPTIONS)
    assert [request.body["top_logprobs"] for request in server.requests] == [20, 10]


def test_a_cap_on_the_reply_is_read_from_the_error():
    refusal = error(400, "max_tokens is too large: 9000. gpt-4.1 supports at most 4096 tokens.")
    with FakeServer(script(refusal, "ok")) as server:
        Client("m", base_url=server.url).complete("hi", max_tokens=9000)
    assert server.requests[-1].limit == 4096


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_system_message_joins_the_first_turn(status):
    messages = [{"role": "system", "content": "Rules."}, {"role": "user", "content": "Row."}]
    with FakeServer(script(error(status, "System role not supported"), "ok")) as server:
        Client("m", base_url=server.url).complete(messages)
    assert server.requests[-1].messages == [{"role": "user", "content": "Rules.\n\nRow."}]


@pytest.mark.parametrize(
    "said", ["logprobs max_tokens seed stop temperature prefill system role", "logprobs: 19 18 3"]
)
def test_a_server_that_refuses_everything_does_not_loop(said):
    with FakeServer(script(error(400, said))) as server, pytest.raises(ModelError):
        Client("m", base_url=server.url).complete("hi", stop=("x",), **OPTIONS)
    assert len(server.requests) < 12


def test_a_refusal_that_quotes_a_bad_row_changes_nothing_for_the_next():
    def handler(request):
        return error(400, f"Bad: {request.text}") if "key" in request.text else grade(request)

    with FakeServer(handler) as server:
        client = Client("m", base_url=server.url)
        client.complete("one", **OPTIONS)
        with pytest.raises(ModelError, match="refused the request"):
            client.complete("logprobs, api key, unknown model", **OPTIONS)
        assert client.complete("two", **OPTIONS).tokens


def test_a_model_that_never_stops_thinking_is_given_up_on():
    with FakeServer(script(Answer([], "Let me see", "length"))) as server:
        assert Client("m", base_url=server.url).complete("hi", max_tokens=4).truncated
    assert [request.limit for request in server.requests] == [4, 4100, 16388]


def test_room_to_think_does_not_cause_an_overflow():
    overflow = error(400, "This model's maximum context length is 2048 tokens.")
    with FakeServer(script(Answer([], "Let me see", "length"), overflow, "ok")) as server:
        assert Client("m", base_url=server.url).complete("hi", max_tokens=4).text == "ok"
    assert server.requests[-1].limit is None


@pytest.mark.parametrize(
    ("refusal", "size"),
    [
        (error(400, "request (99 tokens) exceeds the available context size (64 tokens)"), 64),
        (error(400, "maximum context length is 64 tokens. It resulted in 99 tokens"), 64),
        (error(400, "prompt is too long: 99 tokens > 64 maximum"), 64),
        (error(413, "Too large"), None),
    ],
)
def test_overflow_has_its_own_error(refusal, size):
    with FakeServer(script(refusal)) as server, pytest.raises(ContextOverflow) as caught:
        Client("m", base_url=server.url).complete("hi")
    assert caught.value.n_ctx == size


@pytest.mark.parametrize("behaviour", [behaviours.openai, behaviours.deepseek])
def test_cached_tokens_are_counted(behaviour):
    with FakeServer(grade, behaviour) as server:
        client = Client("m", base_url=server.url)
        client.complete("hi")
    assert client.usage.cached_tokens == 7
