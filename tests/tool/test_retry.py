import json

import pytest

import autopyverifier as apv
from autopyverifier.llm import Client
from autopyverifier.tool import VerifierTool, retry
from tests.fakes import FakeServer, script

QUERY, CONTEXT = "What is 700 + 31?", {"reference": "731"}


@pytest.fixture
def verifier(toy_folder):
    return apv.load(toy_folder, trusted=True)


def run(verifier, *replies, query=QUERY, **options):
    with FakeServer(script(*replies)) as server:
        client = Client("m", base_url=server.url)
        result = retry(verifier, lambda m: client.complete(m).text, query, CONTEXT, **options)
    return result, [request.body["messages"] for request in server.requests]


def test_it_retries_with_the_reasons_and_stops_at_a_pass(verifier):
    query = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUERY}]
    result, sent = run(verifier, "730", "731", "732", query=query)
    assert (result.output, result.verdict.passed) == ("731", True)
    assert [output for output, _ in result.history] == ["730", "731"]
    assert sent[0] == query and sent[1][:3] == [*query, {"role": "assistant", "content": "730"}]
    assert 'failed the check "The only number given is the reference' in sent[1][3]["content"]
    assert "731" not in json.dumps(sent)


@pytest.mark.parametrize("starts_with_code", [True, False])
def test_an_adaptive_hybrid_is_a_verifier_too(verifier, tmp_path, starts_with_code):
    def judge(query, output, context):
        return output == context["reference"]

    code = verifier if starts_with_code else None
    with apv.AdaptiveHybrid(judge, tmp_path, code, task="Add.") as hybrid:
        assert run(hybrid, "730", "731")[0].output == "731"
        tool = VerifierTool(hybrid, QUERY, CONTEXT)
        assert tool.definition and tool.check("731")["passed"]


def test_at_the_limit_it_returns_the_highest_score_and_never_a_failure():
    source = "def verify(q, output, c): return False, float(output), False, 'Low.', 'code', None"
    result, sent = run(apv.Verifier(source, trusted=True), "oops", "0.3", "0.1", "0.4", tries=3)
    assert (result.output, result.verdict.passed, len(sent)) == ("0.3", False, 3)
    assert "could not be checked" in sent[1][-1]["content"]


def test_bad_arguments_name_the_fix(verifier):
    with pytest.raises(apv.InputError, match="tries must be"):
        retry(verifier, str, QUERY, CONTEXT, tries=0)
    with pytest.raises(apv.InputError, match="reply's text"):
        retry(verifier, list, QUERY, CONTEXT)


@pytest.mark.model
def test_a_real_model_is_asked_again(verifier, real_model):
    client, sent = Client(real_model[0], base_url=real_model[1]), []

    def generate(messages):
        sent.append(messages)
        return client.complete(messages, max_tokens=10, temperature=0).text

    query = "What is 2 + 2? Reply with digits only."
    result = retry(verifier, generate, query, {"reference": "90210"}, tries=2)
    assert all(output.strip() and verdict.error is None for output, verdict in result.history)
    assert [len(messages) for messages in sent] == [1, 3]
    assert "90210" not in json.dumps(sent)
