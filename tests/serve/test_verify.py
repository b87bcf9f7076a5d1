import pytest

import autopyverifier as apv
from autopyverifier.serve._verify import MAX_ROWS
from tests.fakes import error
from tests.serve.running import verifying

RIGHT = {"query": "What is 20 + 22?", "output": "The answer is 42.", "reference": "42"}
VAGUE = {**RIGHT, "output": "It is a few hundred."}


@pytest.fixture(scope="module")
def toy(toy_folder):
    with apv.load(toy_folder) as loaded:
        loaded.card["gameable"] = []  # Or its covered passes would go to the judge.
        yield loaded


@pytest.fixture(scope="module")
def call(toy):
    with verifying(toy) as call:
        yield call


def rollouts(*rows):
    return {
        "query": [f"{row['query']} {row['output']}</s>" for row in rows],
        "prompts": [row["query"] for row in rows],
        "labels": [row["reference"] for row in rows],
    }


def test_verdicts_are_the_librarys(call, toy, toy_rows):
    rows = toy_rows[:40]
    expected = [
        {"id": r["id"], **v.as_dict()} for r, v in zip(rows, toy.verify_many(rows), strict=True)
    ]
    assert call("/verify_many", {"rows": rows}).body == {"verdicts": expected}
    assert [call("/verify", row).body for row in rows[:5]] == expected[:5]
    assert call("/verify_many", {"rows": []}).body == {"verdicts": []}


def test_context_and_messages_are_read_as_by_verify(call):
    output = [{"role": "assistant", "content": RIGHT["output"]}]
    row = {"query": RIGHT["query"], "output": output, "context": {"reference": "42"}}
    assert call("/verify", row).body == call("/verify", RIGHT).body
    assert call("/verify", {**RIGHT, "id": "\ud800"}).body["id"] == "\ud800"


def test_a_bad_row_costs_only_its_own_verdict(call):
    rows = [RIGHT, {"id": "x", "query": "no output"}, 7, {"output": "42"}, RIGHT]
    verdicts = call("/verify_many", {"rows": rows}).body["verdicts"]
    assert [v["id"] for v in verdicts] == [1, "x", 3, 4, 5]
    assert [v["passed"] for v in verdicts] == [True, None, None, None, True]
    assert "output" in verdicts[1]["error"] and "reference" in verdicts[3]["error"]


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("/verify", b"{", 400, "not JSON"),
        ("/verify", b"\xff", 400, "not JSON"),
        pytest.param("/verify", b"[" * 100_000, 400, "not JSON", id="deep"),
        ("/verify", [], 400, "JSON object"),
        ("/verify", {}, 400, "must be an object"),
        ("/verify", {**RIGHT, "context": "42"}, 400, "context must be a dict"),
        ("/verify", {**RIGHT, "context": {"reference": 1}}, 400, "Give it once"),
        ("/verify", {"text": "42"}, 400, 'key "output"'),
        ("/verify", {"answer": "42"}, 400, 'key "output"'),
        ("/verify", {"response": "42", "completion": "43"}, 400, 'key "output"'),
        (
            "/verify",
            {"output": "42", "prompt": "a", "question": "b"},
            400,
            "more than one",
        ),
        ("/verify_many", RIGHT, 400, "rows: Field required"),
        ("/verify_many", {"rows": [0] * (MAX_ROWS + 1)}, 413, "at most 4,096"),
        (
            "/get_reward",
            {"query": [1], "prompts": [""]},
            400,
            "query.0: Input should be a valid string",
        ),
        ("/get_reward", {"query": ["a"], "prompts": [], "labels": ["1"]}, 400, "one of each"),
        ("/verify", None, 405, "POST /verify"),
        ("/nowhere", None, 404, "GET /health"),
    ],
)
def test_bad_requests_are_explained(call, path, body, status, said):
    reply = call(path, body)
    assert reply.status == status and said in reply.body["error"]["message"]


def test_rewards_follow_openrlhf(toy):
    both = rollouts(RIGHT, {**RIGHT, "reference": "43"})
    with verifying(toy, dense=True) as call:
        body = call("/get_reward", both).body
        unlabelled = call("/get_reward", {**both, "labels": None})
        assert call("/get_reward", rollouts()).body["rewards"] == []
    assert unlabelled.status == 400 and "'reference'" in unlabelled.body["error"]["message"]
    assert 0 < body["rewards"][1] < 1 / 3 < 2 / 3 < body["rewards"][0] < 1
    assert body["scores"] == [1, 0] and body["extra_logs"]["coverage"] == [1, 1]


def test_only_uncovered_rows_reach_the_judge_and_metrics_count_them(hybrid, model):
    with verifying(hybrid) as call:
        verdicts = call("/verify_many", {"rows": [RIGHT, VAGUE, RIGHT]}).body["verdicts"]
        call("/some/path")
        assert [v["source"] for v in verdicts] == ["code", "judge", "code"]
        assert len(model.requests) == 1
        assert verdicts[1]["score"] == hybrid.verify_many([VAGUE])[0].score
        assert call.metric("autopyverifier_verdicts_total", result="pass", covered="true") == 2
        assert call.metric("autopyverifier_verdicts_total", source="judge") == 1
        assert call.metric("autopyverifier_requests_total", route="/verify_many", status="200") == 1
        assert call.metric("autopyverifier_requests_total", route="other") == 1


@pytest.mark.parametrize("status", [400, 401])
def test_a_failed_judge_call_is_not_a_score(hybrid, model, status):
    model.handler = lambda request: error(status, "out of order")
    with verifying(hybrid, on_judge_error="raise") as call:
        good, bad = call("/verify_many", {"rows": [RIGHT, VAGUE]}).body["verdicts"]
        assert good["passed"] and bad["score"] is None and "out of order" in bad["error"]
        assert call.metric("autopyverifier_judge_errors_total") == 1
        assert call("/get_reward", rollouts(VAGUE)).status == 502


def test_a_silent_judge_is_not_waited_for(hybrid, release):
    with verifying(hybrid, judge_timeout=0.05) as call:
        assert "--judge-timeout" in call("/verify", VAGUE).body["error"]
        assert call("/get_reward", rollouts(VAGUE)).body["extra_logs"]["judge_errors"] == [1]


def test_slime_gets_a_bare_number(call):
    sample = {"prompt": RIGHT["query"], "response": RIGHT["output"] + "<|im_end|>"}
    assert [call("/get_reward", {**sample, "label": n}).body for n in ("42", "43")] == [1, 0]


def test_nemo_gym_gets_its_request_back_with_a_reward(call):
    message = {"role": "assistant", "content": [{"type": "output_text", "text": RIGHT["output"]}]}
    body = {
        "responses_create_params": {"input": [{"role": "user", "content": RIGHT["query"]}]},
        "response": {"output": [{"type": "reasoning", "summary": []}, message]},
        "verifier_metadata": {"reference": "42"},
    }
    assert call("/seed_session", body).body == {}
    assert call("/verify", body).body.items() >= {**body, "reward": 1}.items()
    assert call("/verify", {**body, "expected_answer": "43"}).body["reward"] == 0


def test_rewards_are_inspected_and_verdicts_are_not(toy):
    with verifying(apv.Hybrid(toy, lambda *_: False)) as call:
        assert call("/verify", RIGHT).body["passed"]
        body = call("/get_reward", rollouts(RIGHT)).body
    assert (body["rewards"], body["scores"], body["extra_logs"]["overturned"]) == ([-1], [0], [1])
