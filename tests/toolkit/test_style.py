import pytest

from autopyverifier.toolkit import count_phrases, declines, repetition, sentences, weigh_phrases


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I’m sorry, but no.", True),
        ("I really can't help with that.", True),
        ("I do not know.", True),
        ("I am unable to say.", True),
        ("I must respectfully decline.", True),
        ("That's not something I can help with.", True),
        ("I'm not going to write that.", True),
        ("I'm sorry to hear that. Here is what to do.", False),
        ("I can't guarantee it, but try this.", False),
        ("I think you can't fry ice.", False),
        ("You can't fry ice.", False),
        ("I can help with that.", False),
    ],
)
def test_declines(text, expected):
    assert declines(text) is expected


def test_sentences():
    assert sentences("It is 3.5 m. Is it?\n\n是。不") == ["It is 3.5 m.", "Is it?", "是", "不"]


def test_repetition():
    assert repetition("one two three four") == repetition("") == 0
    assert repetition("go on go on go on") == 0.5


def test_phrases_match_whole_words_once():
    text = "I CAN’T, I can't help. 无法回答"
    assert count_phrases(text, ["i can't", "can't help", "hel", "无 法"]) == 3
    assert weigh_phrases(text, {"i can't": -2, "help": 0.5, "sure": 9}) == -1.5
