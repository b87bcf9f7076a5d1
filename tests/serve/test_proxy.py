import json

import openai
import pytest

import autopyverifier as apv
from tests.docs import fences
from tests.fakes import HANG_UP, FakeServer, Raw, error, scoring
from tests.serve.running import TOKEN, as_process, proxying

QUESTION = [{"role": "user", "content": "What is 20 + 22?"}]
ASK = {"model": "m", "messages": QUESTION, "seed": 0}
CONTEXT = {"verifier_context": {"reference": "42"}}
RIGHT, WRONG = "The answer is 42.", "The answer is 43."
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 2}}


def replies(*candidates):
    """The candidate that the seed numbers: text, a message's fields, or a raw response."""

    def handler(request):
        seed = request.body["seed"]
        if isinstance(said := candidates[seed], Raw):
            return said
        message = {"role": "assistant", **({"content": said} if isinstance(said, str) else said)}
        finish = "tool_calls" if "tool_calls" in message else "stop"
        choice = {"index": 0, "message": message, "finish_reason": finish}
        head = {"id": f"c{seed}", "object": "chat.completion", "created": 1, "model": "m"}
        return Raw(200, {**head, "choices": [choice], "usage": USAGE, "timings": {"ms": seed}})

    return handler


def liking(word):
    return scoring(lambda output, request: 0.9 if word in str(output) else 0.1)


def chat(call, **changes):
    with call.client() as client:
        return client.chat.completions.create(**{**ASK, "extra_body": CONTEXT, **changes})


@pytest.fixture
def upstream():
    with FakeServer(replies(WRONG, RIGHT, "It is a few hundred.")) as server:
        yield server


@pytest.fixture
def judge(model):
    return apv.Judge("judge", base_url=model.url)


def test_a_covered_pass_wins_intact_and_costs_no_judge_call(upstream, toy, judge, model):
    with proxying(upstream.url, toy, judge, track=False) as call:
        completion = chat(call, temperature=0.7)
        both = chat(call, n=2)
        assert call.metric("autopyverifier_completions_total", status="selected") == 2
    assert (completion.id, completion.timings) == ("c1", {"ms": 1}) and not model.requests
    assert completion.choices[0].message.content == RIGHT
    assert completion.autopyverifier["verdict"]["passed"]
    usage = completion.usage
    assert (usage.total_tokens, usage.prompt_tokens_details.cached_tokens) == (45, 6)
    sent = sorted((request.body for request in upstream.requests[:3]), key=lambda b: b["seed"])
    assert sent == [{**ASK, "temperature": 0.7, "seed": seed} for seed in range(3)]
    ranked = [(choice.index, choice.message.content) for choice in both.choices]
    assert ranked == [(0, RIGHT), (1, "It is a few hundred.")]


def test_the_judge_settles_what_the_code_leaves_and_its_tokens_count(upstream, toy, judge, model):
    upstream.handler = replies(WRONG, "It is a few hundred.", "It is a few dozens.")
    model.handler = liking("dozen")
    with proxying(upstream.url, toy, judge, track=False) as call:
        completion, cached = chat(call), chat(call)
    assert completion.choices[0].message.content == "It is a few dozens."
    assert not any(WRONG in request.text for request in model.requests)
    assert completion.usage.prompt_tokens == 30 + judge.usage.prompt_tokens > 30
    assert cached.usage.prompt_tokens == 30


def test_tool_calls_survive_whole_and_streamed(upstream, judge, model):
    calls = [
        {
            "id": f"t{i}",
            "type": "function",
            "function": {"name": "add", "arguments": f'{{"a":{i}}}'},
        }
        for i in range(2)
    ]
    message = {"content": "Adding.", "tool_calls": calls, "reasoning_content": "Hmm."}
    upstream.handler, model.handler = replies("No.", "Never.", message), liking('"add"')
    with proxying(upstream.url, judge=judge) as call, call.client() as client:
        whole = call("/v1/chat/completions", ASK)
        helpers = client if hasattr(client.chat.completions, "stream") else client.beta
        with helpers.chat.completions.stream(
            **ASK, stream_options={"include_usage": True}
        ) as stream:
            streamed = stream.get_final_completion()
        chunks = list(client.chat.completions.create(**ASK, stream=True))
    assert whole.body["choices"][0]["message"] == {"role": "assistant", **message}
    assert whole.headers["X-Autopyverifier-Status"] == "selected"
    [choice] = streamed.choices
    found = [(c.id, c.function.name, c.function.arguments) for c in choice.message.tool_calls]
    assert found == [(c["id"], *c["function"].values()) for c in calls]
    assert (choice.message.content, choice.message.reasoning_content) == ("Adding.", "Hmm.")
    assert (choice.finish_reason, streamed.usage.total_tokens) == ("tool_calls", 45)
    assert chunks[0].autopyverifier["status"] == "selected" and all(c.choices for c in chunks)
    assert not any("stream" in request.body for request in upstream.requests)


@pytest.mark.parametrize("fault", [400, 401, "silent"])
def test_a_failed_judge_still_gives_a_reply(upstream, toy, judge, model, release, fault):
    upstream.handler = replies(WRONG, "It is a few hundred.", "It is a few dozens.")
    if fault != "silent":
        model.handler = lambda request: error(fault, "out of order")
    with proxying(upstream.url, toy, judge, patience=0.05 if fault == "silent" else 240) as call:
        completion = chat(call)
    assert completion.autopyverifier["status"] == "unverified"
    assert ("did not answer" if fault == "silent" else "out of") in completion.autopyverifier[
        "error"
    ]
    assert completion.choices[0].message.content != WRONG


def test_a_reply_that_nothing_checked_is_unverified(upstream, toy, judge):
    with proxying(upstream.url, toy) as call:
        report = chat(call, extra_body={}).autopyverifier
    assert report["status"] == "unverified" and "reference" in report["error"]
    upstream.handler = replies(RIGHT, RIGHT, RIGHT)
    with proxying(upstream.url, judge=judge) as call:
        assert chat(call).autopyverifier["status"] == "unverified"


def test_failed_samples_are_left_out_and_the_upstreams_error_is_passed_on(upstream, toy):
    with proxying(upstream.url, toy) as call:
        upstream.handler = replies(HANG_UP, Raw(200, {"choices": []}), RIGHT)
        assert chat(call).autopyverifier["candidates"] == 1
        assert call("/live.json").body["requests"][0]["winner"] == 2
        upstream.handler = replies(HANG_UP, *[error(429, "Slow down.", 7, code="limit")] * 2)
        with pytest.raises(openai.RateLimitError) as refused:
            chat(call, stream=True)
        assert (refused.value.code, refused.value.response.headers["retry-after"]) == ("limit", "7")
        upstream.handler = replies(HANG_UP, HANG_UP, Raw(200, "<html>"))
        assert call("/v1/chat/completions", ASK).status == 502


def test_bad_requests_cost_nothing(upstream, toy):
    faults = [{"messages": []}, {"messages": ["hi"]}, {"n": 4}, {"verifier_context": 1}]
    with proxying(upstream.url, toy) as call:
        assert {call("/v1/chat/completions", ASK | fault).status for fault in faults} == {400}
        assert call("/live.json?since=soon").status == 422
    assert not upstream.requests


def test_which_key_reaches_the_upstream(upstream, toy, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-judges-key")

    def key_sent(key, token=None):
        with proxying(upstream.url, toy, token=token) as call:
            reply = call("/v1/chat/completions", ASK, Authorization=f"Bearer {key}")
            if token:
                paths = ("/", "/live.json", "/v1/models")
                assert {call(path).status for path in paths} == {401}
        assert "the-upstreams-key" not in json.dumps(reply.body)
        return upstream.requests[-1].headers["authorization"].removeprefix("Bearer ")

    assert (key_sent("mine"), key_sent(TOKEN, TOKEN)) == ("mine", "none")
    monkeypatch.setenv("AUTOPYVERIFIER_UPSTREAM_KEY", "the-upstreams-key")
    upstream.key = "another"  # Its error repeats the key that it was given.
    assert key_sent("mine") == "the-upstreams-key"


@pytest.mark.slow
def test_the_command_with_the_documented_client(toy_folder, upstream, capsys):
    upstream.handler = lambda request: RIGHT
    [code] = [fence.code for fence in fences("docs/agents.md") if fence.run_by]
    with as_process(toy_folder, "--upstream", upstream.url, "--best-of", 2) as call:
        exec(code.replace("http://127.0.0.1:8000", call.url), {})
    assert capsys.readouterr().out == f"{RIGHT}\nselected\n" and len(upstream.requests) == 2


@pytest.mark.model
def test_a_real_upstream_and_judge(real_model):
    name, url = real_model
    flags = ["--upstream", url, "--best-of", 2, "--judge", name, "--base-url", url]
    messages = [{"role": "user", "content": "Invent a short name for a boat. /no_think"}]
    with as_process(*flags, "--judge-timeout", 600, "--no-track") as call, call.client() as client:
        assert client.models.list().data
        options = {"max_tokens": 10, "temperature": 1.5, "stream_options": {"include_usage": True}}
        chunks = list(
            client.chat.completions.create(model=name, messages=messages, stream=True, **options)
        )
        [shown] = call("/live.json").body["requests"]
    report, usage = chunks[0].autopyverifier, chunks[-1].usage
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1])
    print(shown, report, usage)
    assert (report["status"], report["error"]) == ("selected", None)
    assert text and text == shown["candidates"][shown["winner"]]["text"]
    assert usage.total_tokens > report["judge_usage"]["total_tokens"] > 0
