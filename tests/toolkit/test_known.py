import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import _known

PLACES = [_known.words_at_end, _known.words_at_mention, _known.words_at_start, _known.words_beyond]
PIECES = ["Lima", "capital-of-Peru", "-", "capital", "Peru", " ", ". ", "\n", "\\boxed{", "}", "7"]


@pytest.mark.parametrize("place", PLACES)
@given(reply=st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_any_reply_has_only_unknown_words_of_its_own(place, reply):
    found = place("The capital of Peru?", reply, ["Lima"])
    assert all(word.strip("_") in reply.lower() for word in _known.unknown_words(*found, ""))


def test_a_sentence_of_one_token_may_take_up_the_query():
    found = _known.words_at_mention("The capital of Peru?", "capital-Peru-Lima", "Lima")
    assert _known.unknown_words(*found, "") == []


@pytest.mark.parametrize(
    ("reply", "reference", "is_altered"),
    [
        ("It is 9:16.", "16:9", True),
        ("Hepatitis B", "hepatitis A", True),
        ("100 cm²", "100 m²", True),
        ("It is safe.", "not safe", True),
        ("From gas to liquid.", ["liquid to gas"], True),
        ("David Keith McCallum", ["Ducky", "David McCallum"], False),
        ("On January 4, 2011.", "4 January 2011", False),
        ("It is a synovial joint.", "A small synovial joint", False),
    ],
)
def test_an_answer_in_another_order_or_without_a_small_part_is_altered(
    reply, reference, is_altered
):
    assert _known.alters(reply, reference) == is_altered


@pytest.mark.parametrize(
    ("reply", "is_reversed"),
    [
        ("The Herons beat the Otters.", True),
        ("The pitch was dry.", True),
        ("The Otters beat the Herons.", False),
        ("The pitch was not dry, in wind and rain.", False),
    ],
)
def test_a_reply_may_reverse_its_source_in_the_same_words(reply, is_reversed):
    source = "The Otters beat the Herons in rain and wind. The pitch was not dry."
    assert _known.reverses(reply, source) == is_reversed
