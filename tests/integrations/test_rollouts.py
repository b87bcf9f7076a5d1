import json

import pytest

from autopyverifier import InputError, Verifier
from autopyverifier.integrations import Reward, Rollout
from tests.integrations.rollouts import QUERY, RIGHT, echo


def seen(verifier, rollout, **options):
    """The query, output and context that the verifier was called with."""
    return json.loads(Reward(verifier, **options).score([rollout])[0].verdict.reason)


def test_columns_reach_the_context_by_the_learned_names_and_no_others_do():
    verifier = echo(reference="gold", metadata="meta", context=["unit"], label="ok")
    columns = {"gold": 5, "meta": {"level": 2}, "unit": "kg", "ok": 1, "output": "x", "z": object()}
    context = {"reference": 5, "level": 2, "unit": "kg"}
    assert seen(verifier, Rollout("q", "o", columns=columns)) == ["q", "o", context]


@pytest.mark.parametrize("name", ["reference", "answer", "solution", "ground_truth"])
def test_a_reference_is_found_by_its_usual_names(name):
    verifier = echo(needs=["reference"], reference="gold")
    assert seen(verifier, Rollout("q", "o", columns={name: 0}))[2] == {"reference": 0}


def test_a_named_column_beats_the_frameworks_field_which_beats_a_found_column():
    rollout = Rollout("q", "o", "field", {"answer": "found", "mine": "named"})
    verifier = echo(reference="answer")
    assert seen(verifier, rollout)[2] == {"reference": "field"}
    assert seen(verifier, rollout, columns={"reference": "mine"})[2] == {"reference": "named"}


def test_the_learned_query_column_beats_the_prompt():
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    rollout = Rollout(prompt, "o", columns={"question": "Why?"})
    assert seen(echo(query="question"), rollout)[0] == "Why?"
    assert seen(echo(), rollout)[0] == "system: Be brief.\n\nuser: Why?"
    assert seen(echo(), rollout._replace(query=None))[0] == "Why?"


def test_a_needed_key_of_the_metadata_may_be_a_column():
    verifier = echo(needs=["schema"], metadata="metadata")
    assert seen(verifier, Rollout("q", "o", columns={"schema": (1,)}))[2] == {"schema": [1]}


def test_a_missing_column_raises_every_time_but_a_later_empty_cell_is_one_rows_error(verifier):
    reward = Reward(verifier)
    for columns in ({}, {"reference": None}, {"reference": None}):
        with pytest.raises(InputError, match="needs 'reference'"):
            reward(QUERY, RIGHT, **columns)
    assert reward(QUERY, RIGHT, reference="150") == 1
    assert reward(QUERY, RIGHT, reference=None) == 0
    assert reward.stats["check_errors"] == 0.5


def test_an_edited_script_still_has_its_needs(verifier):
    edited = Verifier(verifier.script + "\nEDITED = True\n", verifier.card, trusted=True)
    with pytest.raises(InputError, match="needs 'reference'"):
        Reward(edited)(QUERY, RIGHT)


def test_an_absent_query_is_warned_of_once(caplog):
    reward = Reward(echo(reference="gold", context=["unit"]))
    assert [reward(None, "good"), reward(None, "good")] == [1, 1]
    assert caplog.text.count("have no query") == 1


def test_a_cell_that_is_not_json_is_the_datasets_fault():
    with pytest.raises(InputError, match=r"cannot read the dataset's row.*not JSON"):
        Reward(echo())("q", "o", reference=object())
