import pytest

from autopyverifier.toolkit import (
    best_match,
    joined,
    key_words,
    last_line,
    member,
    opening,
    texts,
    word_recall,
    words,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café, STRASSE; Straße!", "cafe strasse strasse"),
        ("1,000 and 3.5 km on the 2nd", "1000 and 3.5 km on the 2"),
        ("1,2,3", "1 2 3"),
        ("160km", "160 km"),
        ("I can’t; I'm Bob's", "i can't i'm bob s"),
        ("Ｆｕｌｌ１２", "full 12"),
        ("首都はTokyoです", "首 都 は tokyo で す"),
        ("नई दिल्ली। Москва", "नई दिल्ली москва"),
        ("서울 특별시", "서울 특별시"),
        ("DÃ¡in and Dáin and Da\u0301in", "dain and dain and dain"),
        ("snake_case ...", "snake case"),
    ],
)
def test_words(text, expected):
    assert words(text) == tuple(expected.split())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("the membranes", "a membrane"),
        ("season two", "2nd season"),
        ("second", "2"),
        ("hunting", "hunted"),
    ],
)
def test_key_words_ignore_form(one, other):
    assert key_words(one) == key_words(other)


def test_key_words_keep_negation_and_names_made_of_small_words():
    assert key_words("is not red") != key_words("is red")
    assert key_words("The Who") == {"the", "who"}


def test_texts_finds_every_piece():
    assert texts({"a": ["x", 0, None, " "], "b": {"c": 1.5}}) == ["x", "0", "1.5"]
    assert joined(["a", "b"], None, "c") == "a\nb\nc"


def test_member_reads_objects_and_lists_of_them():
    assert member({"a": 1}, "a") == 1
    assert member([{"a": 1}, {"b": 2}, "a", {"a": 3}], "a") == [1, 3]
    assert member("a", "a") is None


def test_best_match_takes_the_best_item():
    assert best_match(word_recall, "Paris", ["Lyon", "Paris, France"]) == 0.5
    assert best_match(word_recall, None, "Paris") == 0


@pytest.mark.parametrize("field", [None, [], "", [None, " "], {}])
def test_best_match_does_not_apply_to_an_empty_field(field):
    assert best_match(word_recall, "Paris", field) is None


def test_views():
    assert opening("\n Dr. No won. He did.") == "Dr. No won."
    assert opening("是的。不是。") == "是的"
    assert last_line("a\nb\n \n") == "b"


def test_words_keep_signs_and_symbols():
    assert words("−40, C++ and C#") == ("-40", "c++", "and", "c#")
    assert words("1939-45, B-52, a+b") == ("1939", "45", "b", "52", "a", "b")
