"""What the live page is told: conversations, holds, and never a key."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.fakes import error, script
from tests.fakes.judging import fields
from tests.serve.running import proxying
from tests.serve.talking import assistant, user
from tests.serve.test_protocols import ASKS, CHAT, MESSAGES, every_route, in_turn
from tests.serve.test_proxy import CONTEXT, QUESTION, RIGHT, WRONG
from tests.waiting import until

KEY = "k3y/of+the-client.0123456789"


def test_each_conversation_has_a_curve_with_flags(agent):
    agent.turns([user("Add.")], [0.2, 0.8, 0.3])
    agent.turns([user("Add.")], [0.4, 0.4, 0.4, 0.4])
    for opening in ("One history.", "Another, after a summary."):
        agent.turn([user(opening)], 0.5, x_conversation_id="named")
    assert agent.curves()[0] == pytest.approx([0.2, 0.8, 0.3])
    assert agent.curves("flag") == [[None, None, "dropped"], [None] * 3 + ["stalled"], [None] * 2]


@pytest.mark.parametrize("before", [[], [0.9]])
@pytest.mark.parametrize("named", [{}, {"x_conversation_id": "named"}])
def test_a_turn_that_is_asked_again_is_no_further_turn_and_is_not_held(agent, before, named):
    agent.call.put("/live/hold?on=true")
    history = agent.turns([user("Add.")], before, **named)
    for score in (0.4, 0.4, 0.4, 0.4, 0.1):
        agent.turn(history, score, **named)
    assert set(map(len, agent.curves())) == {len(before) + 1}
    assert agent.curves()[-1] == pytest.approx([*before, 0.1])


def test_two_clients_with_one_prompt_each_have_their_own_curve(agent):
    first, second = agent.turn([user("Add.")], 0.9), agent.turn([user("Add.")], 0.2)
    agent.turn(first, 0.9)
    agent.turn(second, 0.3)
    assert agent.curves("flag") == [[None, None], [None, None]]


def test_a_winner_that_fails_its_check_is_reported_drawn_and_held(toy, model):
    with proxying(model.url, toy, hold=True) as call, ThreadPoolExecutor() as pool:
        history = list(QUESTION)
        for said in (RIGHT, WRONG):
            model.handler = script(said)
            reply = call(CHAT, {"model": "m", "messages": history} | CONTEXT).body
            history += [assistant(said), user("Sure?")]
        assert reply["autopyverifier"]["verdict"]["passed"] is False
        pool.submit(call, CHAT, {"model": "m", "messages": history} | CONTEXT)
        [held] = until(lambda: call("/live.json").body["held"])
        call.put("/live/hold?on=false")
    assert (held["request"], held["flag"]) == (3, "dropped")


def test_going_back_to_an_earlier_turn_branches_the_curve(agent):
    history = agent.turn([user("Add.")], 0.6)
    agent.turns(history, [0.7, 0.9])
    agent.turn([*history[:-1], user("Try another way.")], 0.1)
    assert agent.curves("flag") == [[None, None, None], [None, "dropped"]]


def test_a_few_shot_prompt_is_titled_and_tracked_by_its_question(agent, model):
    example = [user("An example?"), assistant("Its answer.")]
    agent.turns([*example, user("The question?")], [0.2, 0.4])
    agent.turn([*example, user("Another question?")], 0.5)
    assert list(map(len, agent.curves())) == [2, 1]
    titles = [each["title"] for each in agent.state()["conversations"]]
    assert titles == ["The question?", "Another question?"]
    for shown in map(fields, model.requests):
        assert shown["Query"].endswith("question?") and "Its answer." not in shown["Output"]


def test_an_agents_session_names_its_conversation_but_not_its_side_calls(agent):
    agent.upstream.handler = in_turn(MESSAGES, "At 0.5")
    main = ASKS[MESSAGES] | {"tools": [{"name": "add"}]}
    asides = [ASKS[MESSAGES] | {"messages": [user(f"Title {number}?")]} for number in range(2)]
    for ask in (main, *asides, main | {"messages": [user("A summary.")]}):
        agent.call(MESSAGES, ask, x_claude_code_session_id="one")
    assert list(map(len, agent.curves())) == [2, 1, 1]


def test_retries_leave_no_empty_conversations(agent):
    agent.upstream.handler = script(error(503, "Busy."))
    for _ in range(2):
        agent.call(CHAT, {"model": "m", "messages": [user("Add.")]})
    assert not agent.state()["conversations"]
    agent.turn([user("Add.")], 0.5)
    state = agent.state()
    assert [card["status"] for card in state["requests"]] == ["failed", "failed", "unverified"]
    assert len(state["conversations"]) == 1


@pytest.mark.parametrize("scores", [[0.8, 0.3], [0.4] * 4], ids=["dropped", "stalled"])
@pytest.mark.parametrize("control", ["/live/continue?conversation=1", "/live/hold?on=false"])
def test_a_flagged_conversation_is_held_until_the_user_goes_on(agent, scores, control):
    agent.call.put("/live/hold?on=true")
    history = agent.turns([user("Add.")], scores)
    sampled = len(agent.upstream.requests)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(agent.turn, history, scores[-1])
        until(lambda: agent.state()["held"])
        assert len(agent.upstream.requests) == sampled
        agent.turn([user("Another conversation.")], scores[-1])
        assert not held.done()
        assert agent.call.put(control) == 204
        agent.turn(held.result(), scores[-1])  # The same drop does not hold it again.


def test_continue_releases_only_the_request_that_it_names(agent):
    agent.call.put("/live/hold?on=true")
    history = agent.turns([user("Add.")], [0.8, 0.3])
    with ThreadPoolExecutor() as pool:
        pool.submit(agent.turn, history, 0.3)
        until(lambda: agent.state()["held"])
        assert agent.call.put("/live/continue?conversation=1&request=2") == 409
        assert agent.state()["held"]
        assert agent.call.put("/live/continue?conversation=1&request=3") == 204


def test_shutting_down_does_not_wait_for_a_held_request(toy, model):
    with ThreadPoolExecutor() as pool:
        with proxying(model.url, toy, hold=True) as call:
            history = list(QUESTION)
            for said in (RIGHT, WRONG):
                model.handler = script(said)
                call(CHAT, {"model": "m", "messages": history} | CONTEXT)
                history += [assistant(said), user("Sure?")]
            held = pool.submit(call, CHAT, {"model": "m", "messages": history})
            until(lambda: call("/live.json").body["held"])
        assert held.result().status == 503
        assert "while this request was held" in held.result().body["error"]["message"]


@every_route
@pytest.mark.parametrize("key", [KEY, "hunter2"])
def test_no_key_reaches_the_page_or_the_log(agent, caplog, route, key):
    escaped = json.dumps(key).replace("/", "\\/")
    echoes = [f"Bad key: {key}.", f"{'x' * 390} {key}", f"Bad key {key[:14]}...", f"In {escaped}"]
    echoes += [f"At /v1?key={quote(key, safe='')}", f"At {quote(quote(f'?key={key}&', safe=''))}"]
    for number, echo in enumerate(echoes):
        agent.upstream.handler = script(error(401, echo))
        header = {"x_api_key": key} if number % 2 else {"authorization": f"Bearer {key}"}
        assert agent.call(route, ASKS[route], **header).status == 401
        shown = json.dumps(agent.state())
        assert "[key]" in shown
        assert key[:7] not in shown + caplog.text and key[-7:] not in shown + caplog.text


def test_a_key_in_the_query_string_is_hidden_too(agent):
    agent.upstream.handler = lambda request: error(401, f"Refused: {request.path}")
    reply = agent.call(f"{CHAT}?api-key={quote(KEY, safe='')}", ASKS[CHAT])
    assert "0123456789" in agent.upstream.requests[0].path
    assert "0123456789" not in json.dumps([agent.state(), reply.body])


@pytest.mark.parametrize("key", [KEY, "hunter2", "a+b/c"])
def test_a_key_in_a_prompt_or_a_reply_is_hidden_on_the_page_alone(agent, key):
    encoded = quote(key, safe="")
    agent.upstream.handler = script(f"It is {key}, at 0.5")
    prompt = f"Is it http://host/?k={encoded} or sk-somebody-elses-key?"
    ask = {"model": "m", "messages": [user(prompt)]}
    assert key in json.dumps(agent.call(CHAT, ask, authorization=f"Bearer {key}").body)
    shown = json.dumps(agent.state())
    assert key not in shown and encoded not in shown and "somebody" not in shown
    assert "It is [key] at 0.5" in shown


def test_the_page_keeps_the_latest_requests_and_every_held_one(toy, model, monkeypatch):
    monkeypatch.setattr("autopyverifier.serve._proxy._progress.KEPT", 2)
    with ThreadPoolExecutor() as pool, proxying(model.url, toy, hold=True) as call:
        history = list(QUESTION)
        for said in (RIGHT, WRONG):
            model.handler = script(said)
            call(CHAT, {"model": "m", "messages": history} | CONTEXT)
            history += [assistant(said), user("Sure?")]
        held = pool.submit(call, CHAT, {"model": "m", "messages": history})
        until(lambda: call("/live.json").body["held"])
        for text in ("One.", "Two."):
            call(CHAT, {"model": "m", "messages": [user(text)]})
        state = call("/live.json").body
        assert (state["request_ids"], state["held"][0]["request"]) == ([4, 5], 3)
        assert call.put("/live/continue?conversation=1&request=3") == 204
        assert held.result().status == 200


def test_the_page_is_sent_only_changes(agent):
    agent.turn([user("One.")], 0.5)
    agent.curves()
    state = agent.state()
    agent.turn([user("Two.")], 0.5)
    changes = agent.call(f"/live.json?run={state['run']}&since={state['version']}").body
    assert [card["prompt"] for card in changes["requests"]] == ["Two."]
    assert len(agent.call("/live.json?run=earlier&since=999").body["requests"]) == 2
