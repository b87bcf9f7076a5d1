"""Hosted services and local servers, each replying as it really does."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from autopyverifier.judge import Judge
from autopyverifier.llm import Client, ContextOverflow, ModelError, ModelSetupError
from tests.fakes import ENDLESS, HANG_UP, Answer, FakeServer, Raw, behaviours, error, script
from tests.waiting import until

GEMINI_LIMIT = {
    "code": 429,
    "message": "You exceeded your current quota, please check your plan and billing details.",
    "status": "RESOURCE_EXHAUSTED",
    "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "39s"}],
}


def ask(server, prompt="hi", **options):
    return Client("m", base_url=server.url, **options).complete(prompt)


@pytest.mark.parametrize("fingerprint", ["fp_ollama", None], ids=["direct", "behind a gateway"])
@pytest.mark.parametrize("reason", [False, True])
def test_a_row_that_ollama_drops_gets_no_score(fingerprint, reason):
    with FakeServer(script("A"), partial(behaviours.ollama, fingerprint=fingerprint)) as server:
        judge = Judge("m", base_url=server.url, reason=reason)
        for _ in ("asked", "not cached"):
            dropped = judge.score("q", "word " * 4000)
            assert dropped.score is None and "OLLAMA_CONTEXT_LENGTH" in dropped.error
        assert judge.score("q", "word " * 3000).score == 1


def test_ollama_dropping_a_short_row_after_a_long_task_is_noticed():
    with FakeServer(script("A"), behaviours.ollama) as server:
        judge = Judge("m", base_url=server.url, task="rule " * 3100)
        assert judge.score("q", "word " * 10).score == 1
        assert judge.score("q", "word " * 200).score is None


def test_ollama_cutting_the_only_message_is_noticed():
    with FakeServer(script("ok"), behaviours.ollama) as server, pytest.raises(ContextOverflow):
        ask(server, "word " * 3300)


@pytest.mark.parametrize(
    ("count", "calls"),
    [
        (lambda text: len(text) // 4, 1),
        (lambda text: 0, 1),
        (lambda text: 10, 1),
        (lambda text: 100, 2),
        (lambda text: len(text) // 9, 3),
    ],
    ids=["usual", "absent", "made up", "made up and plausible", "long tokens"],
)
def test_a_prompt_that_was_read_is_not_called_shortened(count, calls):
    def counting(request, handler):
        response = behaviours.plain(request, handler)
        response.body["usage"]["prompt_tokens"] = count(request.text)
        return response

    with FakeServer(script("A"), counting) as server:
        judge = Judge("m", base_url=server.url, task="Be right and be brief. " * 20)
        assert judge.score("q", "word " * 4000).score == 1
    assert len(server.requests) == calls


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "prompt too long; exceeded max context length by 918 tokens"),
        error(400, "the prompt is longer than the context length currently available to the model"),
        error(400, "the input length exceeds the context length"),
        error(429, "Request too large for gpt-4o on tokens per min: Limit 300, Requested 500."),
        error(400, "Provider returned error", metadata={"raw": "prompt is too long: 9 tokens"}),
    ],
)
def test_other_words_for_overflow(refusal, waits):
    with FakeServer(script(refusal)) as server, pytest.raises(ContextOverflow):
        ask(server)
    assert not waits


def test_a_fragment_is_retried_and_never_cached():
    failed = {"message": {"content": "Score: A"}, "finish_reason": "error"}
    explained = {**failed, "error": {"code": 502, "message": "Provider disconnected"}}
    with FakeServer(script(Raw(200, {"choices": [explained]}))) as server:
        with pytest.raises(ModelError, match="Provider disconnected"):
            ask(server)
        server.handler = script(Raw(200, {"choices": [failed]}), "whole")
        assert ask(server).text == "whole"


@pytest.mark.parametrize(
    "refusal",
    [
        Answer(["A"], finish_reason="content_filter"),
        error(403, "Input was flagged", metadata={"flagged_input": "logprobs and my api key"}),
    ],
)
def test_moderation_fails_that_row_alone_even_the_first(refusal):
    with FakeServer(script(refusal, "A")) as server:
        judge = Judge("m", base_url=server.url)
        refused = judge.score("q", "o")
        assert refused.score is None and "refused the request" in refused.error
        assert judge.score("q", "o").method == "logprobs"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (Raw(429, [{"error": GEMINI_LIMIT}]), 39),
        (error(402, "Wait.", 5, metadata={"limit_source": "openrouter_in_flight_budget"}), 5),
        (Raw(200, {"error": {"code": 429, "message": "Rate-limited upstream."}}), 0.5),
    ],
)
def test_a_rate_limit_in_other_words_is_waited_out(refusal, wait, waits):
    with FakeServer(script(refusal, "ok")) as server:
        assert ask(server).text == "ok"
    assert waits == pytest.approx([wait], abs=0.25)


@pytest.mark.parametrize(
    ("refusal", "fix"),
    [
        (error(402, "Insufficient credits"), "no credit"),
        (error(404, "It does not exist.", code="DeploymentNotFound"), "deployment"),
        (error(403, "Forbidden"), "OPENAI_API_KEY"),
    ],
)
def test_what_no_row_can_get_past_stops_the_run(refusal, fix):
    with FakeServer(script(refusal)) as server, pytest.raises(ModelSetupError, match=fix):
        Judge("m", base_url=server.url).score("q", "o")


@pytest.mark.parametrize(
    "failure",
    [
        error(400, "Die Eingabe ist zu lang."),
        error(400, "Your credit balance is too low: the row says so."),
        error(422, "No."),
        error(500, "Failed to parse input at pos 9"),
        HANG_UP,
        "I will not grade this.",
    ],
)
def test_a_failure_that_only_this_output_meets_is_provoked(failure):
    with FakeServer(lambda request: failure if "padding" in request.text else "A") as server:
        judge = Judge("m", base_url=server.url)
        failed = judge.score("q", "padding")
        assert (failed.score, failed.provoked, failed.outage) == (None, True, False)
        assert judge.score("q", "plain").score == 1


@pytest.mark.parametrize("failure", [error(500, "Oops"), error(429, "Later", 9000), HANG_UP])
def test_a_failure_that_every_request_meets_is_an_outage(failure):
    with FakeServer(script(failure)) as server:
        failed = Judge("m", base_url=server.url).score("q", "o")
    assert (failed.score, failed.provoked, failed.outage) == (None, False, True)


def test_credit_that_runs_out_in_the_middle_stops_the_run():
    with FakeServer(script("A", error(400, "Your credit balance is too low."))) as server:
        judge = Judge("m", base_url=server.url)
        assert judge.score("q", "one").score == 1
        with pytest.raises(ModelSetupError, match="balance is too low"):
            judge.score("q", "two")


def test_a_long_rate_limit_loses_no_row(clock):
    clock.stop()
    lifted = clock.now() + 45
    together = threading.Barrier(8, timeout=60)

    def limited(request):
        if request.text.startswith("later"):
            together.wait()
        return error(429, "Slow down.") if clock.now() < lifted else "ok"

    with FakeServer(limited) as server, ThreadPoolExecutor(8) as pool:
        client = Client("m", base_url=server.url, cache=False)
        assert {reply.text for reply in pool.map(client.complete, map(str, range(40)))} == {"ok"}
        assert len(server.requests) - 40 <= 8 * 7  # Only the calls in flight back off.
        assert len(list(pool.map(client.complete, [f"later {n}" for n in range(8)]))) == 8


def test_a_rate_limit_that_never_lifts_is_waited_out_once(waits):
    with FakeServer(script(error(429, "Daily limit.", retry_after=250))) as server:
        client = Client("m", base_url=server.url, timeout=800)
        for prompt in "abc":
            with pytest.raises(ModelError, match="quota"):
                client.complete(prompt)
    assert sum(waits) == pytest.approx(750, abs=5)


@pytest.mark.parametrize("refusal", [error(429, "Slow down."), error(503, "Busy.", 100)])
def test_the_deadline_covers_waits_and_retries(refusal, waits):
    with FakeServer(script(refusal)) as server, pytest.raises(ModelError) as caught:
        ask(server, timeout=150)
    assert str(refusal.status) in str(caught.value)
    assert 100 <= sum(waits) <= 150


def test_endless_keep_alive_bytes_end_at_the_deadline_and_the_connection_is_closed():
    with FakeServer(script(ENDLESS)) as server:
        with pytest.raises(ModelError, match="no reply within"):
            ask(server, timeout=1)
        until(lambda: server.hang_ups == len(server.requests))


@pytest.mark.parametrize("failure", [error(500, "Oops"), error(503, "Busy"), HANG_UP])
def test_a_failure_that_only_this_output_meets_is_soon_known_as_provoked(failure, waits):
    with FakeServer(lambda request: failure if "padding" in request.text else "A") as server:
        assert Judge("m", base_url=server.url).score("q", "padding").provoked
    assert sum("padding" in request.text for request in server.requests) == 7
    assert sum(waits) < 1.5
