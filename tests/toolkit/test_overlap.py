import pytest

from autopyverifier import toolkit as t


@pytest.mark.parametrize(
    ("measure", "arguments", "expected"),
    [
        (t.same_words, ("The Beatles!", "beatles"), True),
        (t.same_words, ("A", "the"), False),
        (t.same_words, ("+", "-"), False),
        (t.contains_words, ("It was Beyoncé's.", "Beyonce"), True),
        (t.contains_words, ("in 1999", "99"), False),
        (t.contains_words, ("York, new", "New York"), False),
        (t.contains_words, ("答案是北京。", "北京"), True),
        (t.contains_words, ("Pick A.", "A"), True),
        (t.word_recall, ("Lake Mead", "Lake Oahe"), 0.5),
        (t.word_recall, ("Lake Mead", "Lake Oahe", "which lake"), 0),
        (t.word_recall, ("tea", "tea", "tea or coffee"), 1),
        (t.word_precision, ("red cars", "a car"), 0.5),
        (t.word_precision, ("the capital is Rome", "Rome", "what is the capital"), 1),
        (t.word_precision, ("", "Rome"), 0),
        (t.word_f1, ("red car", "red bus"), 0.5),
        (t.similarity, ("a b", "b a"), 2 / 3),
        (t.letter_recall, ("1998", "1999"), 0),
        (t.letter_recall, ("Yevgenia", "Evgenia"), 6 / 7),
        (t.letter_precision, ("Evgenia", "Yevgenia"), 6 / 7),
        (t.copied_share, ("cats eat fish", "my cats eat mice"), 0.5),
        (t.unsupported_words, ("Cats eat fresh fish", "The cat eats."), 2),
        (t.novelty, ("Painters like the red", "painting red"), 1.3 / 2),
        (t.novelty, ("12345", "12346"), 1),
        (t.unsupported_names, ("Then he met Ann in Rome.", "ann"), 1),
        (t.shares_name, ("Dave Gahan", "David Gahan"), True),
        (t.shares_name, ("David Bowie", "David Gahan"), False),
        (t.shares_name, ("pelvic floor", "the pelvic floor"), None),
        (t.abbreviates, ("In the U.S.A.", "United States of America"), True),
        (t.abbreviates, ("United Nations", "the UN"), True),
        (t.abbreviates, ("tell us", "United States"), False),
    ],
)
def test_measure(measure, arguments, expected):
    assert measure(*arguments) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("right", "wrong", "target", "query"),
    [
        ("18 January", "18 January 1850", "18 January 1788", "when"),
        ("Christopher Lloyd", "Christopher Lee", "Christopher Allen Lloyd", "who"),
        ("mitochondria", "ribosome", "mitochondrion", "which"),
        ("It has nine seasons.", "It has 8 seasons.", "9", "how many seasons"),
        ("Antietam", "Battle of Camden", "Battle of Antietam", "which battle"),
    ],
)
def test_answer_match_ranks_a_right_answer_higher(right, wrong, target, query):
    assert 1 >= t.answer_match(right, target, query) > t.answer_match(wrong, target, query) + 0.25
