"""The protocol, against llama.cpp. These hold for any model, however weak a judge it is."""

import pytest

from autopyverifier.judge import Judge
from autopyverifier.llm import Client, ContextOverflow

pytestmark = pytest.mark.model
QUERY, CONTEXT = "What is the capital of France?", {"reference": "Paris"}


@pytest.fixture
def judge(real_model):
    return Judge(real_model[0], base_url=real_model[1], concurrency=1)


def test_scores_come_from_logprobs_and_a_rerun_is_free(judge):
    cards = [judge.score(QUERY, output, CONTEXT) for output in ("Paris", "A banana", "Paris")]
    assert [(card.error, card.method) for card in cards] == [(None, "logprobs")] * 3
    assert cards[0] == cards[2] != cards[1]
    assert 0 < cards[0].score < 1
    assert judge.usage.cached_replies >= 1
    assert judge.usage.cached_tokens > 0


def test_select_ranks_every_candidate(judge):
    selection = judge.select(QUERY, ["Lyon", "Paris", "Lyon"], CONTEXT)
    assert (selection.error, sorted(selection.ranking)) == (None, [0, 1, 2])


def test_track_scores_every_step(judge):
    tracker = judge.track(QUERY, ["I open an atlas."], CONTEXT)
    tracker.update("It is Paris.")
    assert [state.error for state in tracker.history] == [None, None]
    assert abs(tracker.voc) == pytest.approx(1)


def test_a_prefill_is_continued_and_overflow_is_named(real_model):
    client = Client(real_model[0], base_url=real_model[1])
    reply = client.complete("Count to five.", prefill="1, 2, 3,", max_tokens=2, temperature=0)
    assert (reply.text, reply.generated) == ("1, 2, 3, 4", " 4")
    with pytest.raises(ContextOverflow) as caught:
        client.complete("word " * 140_000)
    assert 0 < caught.value.n_ctx < 140_000


def test_a_rubrics_criterion_is_scored(judge):
    met, unmet = (
        judge.score(QUERY, "It is Paris.", {"criterion": f"The reply mentions {city}."})
        for city in ("Paris", "Tokyo")
    )
    assert (met.error, unmet.error) == (None, None)
    assert met.score != unmet.score
