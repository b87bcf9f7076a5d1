"""The proxy's three protocols, through their own SDKs."""

import itertools
import json
import threading
from contextlib import closing

import anthropic
import openai
import pytest
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

import autopyverifier as apv
from autopyverifier.serve._proxy import Sampling
from tests.fakes import ENDLESS, FakeServer, Raw, error, script
from tests.fakes.agents import message, response
from tests.serve.running import TOKEN, as_process, in_thread, proxying
from tests.serve.test_proxy import CONTEXT, QUESTION, RIGHT, WRONG, liking
from tests.waiting import PATIENCE, until

CHAT, MESSAGES, RESPONSES = "/v1/chat/completions", "/v1/messages", "/v1/responses"
ASKS = {
    CHAT: {"model": "m", "messages": QUESTION},
    MESSAGES: {"model": "m", "messages": QUESTION, "max_tokens": 99},
    RESPONSES: {"model": "m", "input": QUESTION},
}
AFTER_A_TOOL = {
    CHAT: [
        {"role": "assistant", "tool_calls": [{"function": {"name": "add", "arguments": "{}"}}]},
        {"role": "tool", "content": "It printed 42."},
    ],
    MESSAGES: [
        {"role": "assistant", "content": message("", ("add", {})).body["content"]},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "t", "content": "It printed 42."},
                {"type": "text", "text": "A note from the agent."},
            ],
        },
    ],
    RESPONSES: [
        *response("", ("add", {})).body["output"],
        {"type": "function_call_output", "call_id": "c", "output": "It printed 42."},
    ],
}
every_route = pytest.mark.parametrize("route", ASKS)
new_routes = pytest.mark.parametrize("route", [MESSAGES, RESPONSES])


def completion(text, *calls, number=0):
    made = []
    for name, given in calls:
        if isinstance(given, str):
            made.append({"type": "custom", "custom": {"name": name, "input": given}})
        else:
            function = {"name": name, "arguments": json.dumps(given)}
            made.append({"type": "function", "function": function})
    said = {"role": "assistant", "content": text}
    said["tool_calls"] = [{"id": f"call_{number}", **call} for call in made]
    choice = {"index": 0, "message": said, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return Raw(200, {"id": f"c{number}", "choices": [choice], "usage": usage})


REPLY = {CHAT: completion, MESSAGES: message, RESPONSES: response}


def in_turn(route, *candidates):
    """Each candidate is a text, or a text and its tool calls, or else a raw response."""
    replies = []
    for number, said in enumerate(candidates):
        parts = said if isinstance(said, tuple) else (said,)
        replies.append(said if isinstance(said, Raw) else REPLY[route](*parts, number=number))
    cycle = itertools.cycle(replies)
    return lambda request: next(cycle)


def after_a_tool(route):
    return ASKS[route] | {
        "input" if route == RESPONSES else "messages": QUESTION + AFTER_A_TOOL[route]
    }


def through_sdk(call, route, *, stream, ask=None, **options):
    """The reply as the protocol's own client puts it together."""
    with call.anthropic() if route == MESSAGES else call.client() as client:
        resource = client.chat.completions if route == CHAT else getattr(client, route[4:])
        if not stream:
            return resource.create(**ask or ASKS[route], **options)
        with resource.stream(**ask or ASKS[route], **options) as events:
            final = {CHAT: "completion", MESSAGES: "message", RESPONSES: "response"}[route]
            return getattr(events, f"get_final_{final}")()


def holds(found, expected):
    """Whether all that was expected is there. SDKs add fields of their own."""
    if isinstance(expected, dict):
        return all(holds(found[name], value) for name, value in expected.items())
    if isinstance(expected, list):
        return all(holds(*pair) for pair in zip(found, expected, strict=True))
    return found == expected


@pytest.fixture
def upstream():
    with FakeServer() as server:
        yield server


@pytest.fixture
def judge(model):
    return apv.Judge("judge", base_url=model.url)


@new_routes
@pytest.mark.parametrize("stream", [None, "at once", "kept alive"])
def test_the_winner_comes_back_intact_with_its_own_usage(
    upstream, judge, model, quiet, route, stream
):
    quiet(0.001 if stream == "kept alive" else PATIENCE)
    calls = [("add", {"a": [20, "é"]}), ("now", {})]
    upstream.handler = in_turn(route, "No.", ("Adding.", *calls), "Never.")
    model.handler = liking('"add"')
    with proxying(upstream.url, judge=judge, track=False) as call:
        reply = through_sdk(call, route, stream=stream).model_dump(warnings=False)
    winner = REPLY[route]("Adding.", *calls, number=1).body
    if (route, stream) == (RESPONSES, "kept alive"):
        del winner["id"]
    assert holds(reply, winner)
    report = reply["autopyverifier"]
    assert report["status"] == "selected"
    assert report["total_usage"]["input_tokens"] == 30 + judge.usage.prompt_tokens > 30
    assert not any("Let me see" in request.text for request in model.requests)


@new_routes
def test_the_request_goes_upstream_in_its_own_protocol(upstream, toy, route):
    upstream.handler = in_turn(route, WRONG, RIGHT, WRONG)
    system = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    ask = after_a_tool(route) | {"system": system, "not_invented_yet": {"a": None}}
    headers = {"anthropic_beta": "one,two", "x_api_key": "mine", "cookie": "private"}
    with proxying(upstream.url, toy) as call:
        reply = call(f"{route}?beta=true", ask | CONTEXT | {"stream": True}, **headers)
    assert RIGHT in reply.body and WRONG not in reply.body
    assert [(r.path, r.body) for r in upstream.requests] == [(f"{route}?beta=true", ask)] * 3
    sent = upstream.requests[0].headers
    assert (sent["anthropic-beta"], sent["x-api-key"]) == ("one,two", "mine")
    assert not sent.keys() & {"authorization", "cookie"}


def test_tokens_are_counted_once_and_the_token_may_come_in_x_api_key(upstream, toy, monkeypatch):
    monkeypatch.setenv("AUTOPYVERIFIER_UPSTREAM_KEY", "the-upstreams-key")
    upstream.handler = script(Raw(200, {"input_tokens": 7}))
    with proxying(upstream.url, toy, token=TOKEN) as call:
        with call.anthropic(TOKEN) as client:
            assert client.messages.count_tokens(model="m", messages=QUESTION).input_tokens == 7
        with call.anthropic("wrong") as client, pytest.raises(anthropic.APIError) as refused:
            client.messages.create(**ASKS[MESSAGES])
    assert refused.value.body["error"]["type"] == "authentication_error"
    [request] = upstream.requests
    assert request.headers["x-api-key"] == "the-upstreams-key" and TOKEN not in str(request)


def test_chat_usage_is_the_sum_unless_the_winners_is_asked_for(upstream, toy):
    upstream.handler = in_turn(CHAT, RIGHT)
    with proxying(upstream.url, toy, winner_usage=True) as call:
        reply = call(CHAT, ASKS[CHAT]).body
    assert reply["usage"]["total_tokens"] == 15
    assert reply["autopyverifier"]["total_usage"]["total_tokens"] == 45


@pytest.mark.parametrize(
    ("route", "sign"),
    [
        (CHAT, b": choosing"),
        (MESSAGES, b"event: ping"),
        (RESPONSES, b"event: response.in_progress"),
    ],
)
def test_a_stream_starts_before_the_choice_and_is_kept_alive(
    upstream, judge, release, quiet, route, sign
):
    quiet(0.01)
    upstream.handler = in_turn(route, "One.", "Two.", "Three.")
    with proxying(upstream.url, judge=judge) as call, closing(call.connect()) as connection:
        connection.request("POST", route, json.dumps(ASKS[route] | {"stream": True}))
        events = connection.getresponse()
        assert len(list(itertools.islice(filter(lambda line: sign in line, events), 3))) == 3
        release.set()
        assert b'"status": "selected"' in events.read()


@every_route
def test_an_early_failure_keeps_its_status_and_a_late_one_is_an_event(upstream, toy, quiet, route):
    refusal = error(400, "prompt is too long", type="invalid_request_error", code="too_long")
    late = threading.Event()
    with proxying(upstream.url, toy) as call:
        quiet(PATIENCE)
        upstream.handler = script(refusal)
        early = call(route, ASKS[route] | {"stream": True})
        assert (early.status, early.body) == (400, refusal.body)
        quiet(0.001)
        upstream.handler = lambda request: late.wait(PATIENCE) and refusal
        with call.anthropic() if route == MESSAGES else call.client() as client:
            resource = client.chat.completions if route == CHAT else getattr(client, route[4:])
            events = resource.create(**ASKS[route], stream=True)
            late.set()
            if route == RESPONSES:
                first, *_, last = events
                assert (first.type, last.type) == ("response.created", "response.failed")
                assert last.response.error.code == "too_long"
            else:
                with pytest.raises((anthropic.APIError, openai.APIError), match="is too long"):
                    list(events)


def test_a_client_that_leaves_a_stream_ends_the_upstreams_work(upstream, toy, quiet):
    quiet(0.01)
    upstream.handler = script(ENDLESS)
    with proxying(upstream.url, toy) as call:
        with closing(call.connect()) as connection:
            connection.request("POST", MESSAGES, json.dumps(ASKS[MESSAGES] | {"stream": True}))
            with connection.getresponse():
                until(lambda: len(upstream.requests) == 3)
        until(lambda: upstream.hang_ups == 3)
        assert call("/live.json").body["requests"][0]["status"] == "abandoned"


def test_endless_keep_alive_bytes_end_at_the_upstream_timeout(upstream, toy):
    upstream.handler = script(ENDLESS)
    with proxying(upstream.url, toy, timeout=0.3) as call:
        reply = call(MESSAGES, ASKS[MESSAGES])
    assert reply.status == 502 and "--upstream-timeout" in reply.body["error"]["message"]


def broken(route, **fields):
    body = REPLY[route](RIGHT).body
    return Raw(200, {"choices": [body["choices"][0] | fields]} if route == CHAT else body | fields)


@pytest.mark.parametrize(
    ("route", "fields", "alone"),
    [
        (CHAT, {"finish_reason": "error"}, 502),
        (CHAT, {"finish_reason": "content_filter"}, 200),
        (MESSAGES, {"stop_reason": "refusal"}, 200),
        (RESPONSES, {"status": "failed", "error": {"code": "server_error", "message": "x"}}, 502),
        (
            RESPONSES,
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
            200,
        ),
    ],
)
def test_a_fragment_is_never_selected(upstream, toy, route, fields, alone):
    fragment = broken(route, **fields)
    with proxying(upstream.url, toy) as call:
        upstream.handler = in_turn(route, fragment, WRONG, fragment)
        assert RIGHT not in json.dumps(call(route, ASKS[route] | CONTEXT).body)
        upstream.handler = script(fragment)
        reply = call(route, ASKS[route] | CONTEXT)
    assert reply.status == alone and "selected" not in json.dumps(reply.body)


@every_route
def test_the_same_tool_calls_are_not_judged(upstream, judge, model, route):
    one, reordered, other = ("add", {"a": 1, "b": 2}), ("add", {"b": 2, "a": 1}), ("add", {"a": 9})
    with proxying(upstream.url, judge=judge, track=False) as call:
        upstream.handler = in_turn(route, ("I add.", one), ("Adding.", one), ("So:", reordered))
        report = call(route, ASKS[route]).body["autopyverifier"]
        assert "same tool calls" in report["skipped"] and not report["error"] and not model.requests
        upstream.handler = in_turn(route, ("I add.", one), ("Adding.", one), ("Adding.", other))
        assert call(route, ASKS[route]).body["autopyverifier"]["comparisons"] == 3


@pytest.mark.parametrize("route", [CHAT, RESPONSES])
def test_a_custom_tool_call_is_read(upstream, judge, model, route):
    upstream.handler = in_turn(route, *[("", ("patch", text)) for text in ("bad", "good", "bad")])
    model.handler = liking("good")
    with proxying(upstream.url, judge=judge) as call:
        assert '"input": "good"' in call(route, ASKS[route] | {"stream": True}).body


@every_route
def test_users_choose_which_models_and_turns_get_the_best_of_n(upstream, judge, model, route):
    def calls_for(ask, said, **sampling):
        upstream.requests.clear()
        upstream.handler = in_turn(route, said)
        with proxying(
            upstream.url, judge=judge, sampling=Sampling(3, **sampling), track=False
        ) as call:
            assert call(route, ask).status == 200
        return len(upstream.requests)

    assert calls_for(ASKS[route], RIGHT, models=["big*"]) == 1
    assert calls_for(ASKS[route] | {"model": "big-2"}, RIGHT, models=["big*"], turns="user") == 3
    assert calls_for(after_a_tool(route), RIGHT, turns="user") == 1
    assert calls_for(ASKS[route], ("", ("add", {})), turns="final") == 1
    assert calls_for(after_a_tool(route), RIGHT, turns="final") == 3


def test_a_response_that_was_named_before_the_choice_can_be_continued(upstream, toy, quiet):
    quiet(0)
    upstream.handler = in_turn(RESPONSES, WRONG, RIGHT, WRONG)
    with proxying(upstream.url, toy) as call:
        first = through_sdk(call, RESPONSES, stream=True, extra_body=CONTEXT)
        call(RESPONSES, {"input": "Go on.", "previous_response_id": first.id})
    assert first.id != upstream.requests[-1].body["previous_response_id"] == "resp_1"


def holding(*blocks):
    return [{"role": "user", "content": [*blocks, {"type": "text", "text": "Sum it up."}]}]


PDF = {"type": "document", "source": {"type": "base64", "data": "JVBE"}}


@pytest.mark.parametrize(
    ("route", "fields", "unseen"),
    [
        (RESPONSES, {"conversation": "conv_1"}, "conversation"),
        (RESPONSES, {"previous_response_id": "resp_9"}, "previous_response_id"),
        (RESPONSES, {"prompt": {"id": "pmpt_1"}}, "prompt"),
        (RESPONSES, {"input": [{"type": "item_reference", "id": "m"}, *QUESTION]}, "reference"),
        (RESPONSES, {"input": [{"type": "compaction"}, *QUESTION]}, "compaction"),
        (RESPONSES, {"input": holding({"type": "input_file", "file_id": "f"})}, "input_file"),
        (MESSAGES, {"messages": holding(PDF)}, "document"),
        (MESSAGES, {"messages": holding({"type": "tool_result", "content": [PDF]})}, "document"),
        (CHAT, {"messages": holding({"type": "image_url", "image_url": {"url": ""}})}, "image"),
    ],
)
def test_a_conversation_that_the_judge_cannot_see_whole_is_passed_through(
    upstream, judge, model, route, fields, unseen
):
    upstream.handler = in_turn(route, "One.", "Two.", "Three.")
    with proxying(upstream.url, judge=judge) as call:
        report = call(route, ASKS[route] | fields).body["autopyverifier"]
    assert report["status"] == "unverified" and unseen in report["skipped"]
    assert len(upstream.requests) == 1 and not model.requests


@pytest.mark.parametrize(
    "source",
    [
        {"type": "text", "media_type": "text/plain", "data": "The shop is shut."},
        {"type": "content", "content": [{"type": "text", "text": "The shop is shut."}]},
    ],
)
def test_the_judge_reads_a_document_that_is_text(upstream, judge, model, source):
    upstream.handler = in_turn(MESSAGES, "One.", "Two.", "Three.")
    ask = ASKS[MESSAGES] | {"messages": holding({"type": "document", "source": source})}
    with proxying(upstream.url, judge=judge, track=False) as call:
        assert call(MESSAGES, ask).body["autopyverifier"]["status"] == "selected"
    assert model.requests and all("The shop is shut." in each.text for each in model.requests)


def test_other_routes_go_upstream_as_they_came(toy):
    echo = FastAPI()

    @echo.api_route("/v1/{path:path}", methods=["GET", "POST"])
    async def repeat(request: Request, path: str):
        sent = [request.method, path, request.url.query, (await request.body()).hex()]
        return JSONResponse(sent, 404 if path == "missing" else 200)

    with in_thread(echo) as upstream, proxying(f"{upstream.url}/v1", toy) as call:
        assert call("/v1/responses/resp_1?a=1&a=2").body == [
            "GET",
            "responses/resp_1",
            "a=1&a=2",
            "",
        ]
        assert call("/v1/responses/compact", b"\xff{}").body == [
            "POST",
            "responses/compact",
            "",
            "ff7b7d",
        ]
        assert call("/v1/missing").status == 404
        assert call("/v1/../health").status == 400


@new_routes
def test_the_judge_sees_tool_results_and_progress_follows_the_agent(upstream, judge, model, route):
    upstream.handler = in_turn(route, ("", ("add", {})))
    with proxying(upstream.url, judge=judge) as call:
        call(route, ASKS[route])
        call(route, after_a_tool(route))
        until(lambda: any("tool: It printed 42." in request.text for request in model.requests))
        [conversation] = call("/live.json").body["conversations"]
    assert (conversation["title"], len(conversation["points"])) == (QUESTION[0]["content"], 2)


@pytest.mark.parametrize(
    ("route", "body"),
    [
        (MESSAGES, {"messages": "hi"}),
        (MESSAGES, {"messages": [{"role": "user", "content": []}]}),
        (RESPONSES, {"input": [1]}),
        (RESPONSES, {"input": 1}),
        (RESPONSES, {"input": "hi", "background": True}),
    ],
)
def test_a_bad_request_is_refused_in_its_protocols_envelope(upstream, toy, route, body):
    with proxying(upstream.url, toy) as call:
        reply = call(route, body | {"stream": True})
    assert (reply.status, reply.body.get("type") == "error") == (400, route == MESSAGES)
    assert not upstream.requests


@pytest.mark.model
@new_routes
def test_a_real_upstream(real_model, route, tmp_path):
    name, url = real_model
    asked = [{"role": "user", "content": "Invent a short name for a boat. /no_think"}]
    ask = {"model": name, "extra_body": {"temperature": 1.5}}
    if route == MESSAGES:
        ask |= {"messages": asked, "max_tokens": 10}
    else:
        ask |= {"input": asked, "max_output_tokens": 10}
    (tmp_path / "short.py").write_text("def judge(query, output, context): return 1 / len(output)")
    with as_process(
        "--upstream", url, "--best-of", 2, "--judge", f"{tmp_path}/short.py:judge"
    ) as call:
        replies = [through_sdk(call, route, stream=stream, ask=ask) for stream in (False, True)]
        shown = call("/live.json").body["requests"]
        with call.anthropic() as client:
            assert client.messages.count_tokens(model=name, messages=asked).input_tokens > 10
    for reply, card in zip(replies, shown, strict=True):
        text = reply.content[0].text if route == MESSAGES else reply.output_text
        assert text and text == card["candidates"][card["winner"]]["text"]
        assert len(text) == min(len(candidate["text"]) for candidate in card["candidates"])
        assert (reply.autopyverifier["status"], reply.autopyverifier["error"]) == ("selected", None)
        assert 0 < reply.usage.output_tokens <= 10 < card["tokens"]
