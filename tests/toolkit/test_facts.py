import pytest

from autopyverifier import toolkit as t


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("twenty-five or 1,200", {25, 1200}),
        ("2.5 million", {2_500_000}),
        ("three hundred and twelve", {312}),
        ("two hundred thousand", {200_000}),
        ("one million two hundred thousand", {1_200_000}),
        ("a thousand cuts", {1000}),
        ("the 3rd of 4", {3, 4}),
        ("1990 2000", {1990, 2000}),
        ("twenty 1990 films", {20, 1990}),
        ("none", set()),
    ],
)
def test_stated_numbers(text, expected):
    assert t.stated_numbers(text) == expected


@pytest.mark.parametrize(
    ("measure", "arguments", "expected"),
    [
        (t.numbers_agree, ("forty", "40 days"), 1),
        (t.numbers_agree, ("41", "40 days"), 0),
        (t.numbers_agree, ("many", "40 days"), None),
        (t.number_closeness, ("about 50 or 5", "100"), 0.5),
        (t.number_closeness, ("0", "zero"), 1),
        (t.number_closeness, ("7", "lots"), None),
        (t.unsupported_numbers, ("two of 30", "2 of 31"), 1),
        (t.dates_agree, ("3rd of May, 2020", "2020-05-03"), True),
        (t.dates_agree, ("Feb 27, 2018", "27 February 2018"), True),
        (t.dates_agree, ("2020年5月3日", "May 4, 2020"), False),
        (t.dates_agree, ("in 2018", "27 February 2018"), True),
        (t.dates_agree, ("May 2018", "27 February 2018"), False),
        (t.dates_agree, ("it may be 2018", "27 February 2018"), True),
        (t.dates_agree, ("27/02/2018", "27 February 2018"), True),
        (t.dates_agree, ("03/27/2018", "27 February 2018"), False),
        (t.same_words, ("42", "42.00"), True),
        (t.same_words, ("42", "42.01"), False),
        (t.dates_agree, ("soon", "2018"), None),
        (t.negations, ("No, I don't; note the knot",), 2),
        (t.denies, ("It isn't in Paris.", "Paris"), True),
        (t.denies, ("Not Lyon but Paris.", "Paris"), False),
        (t.denies, ("No, Paris.", "Paris"), False),
        (t.denies, ("It is not safe.", "not safe"), False),
    ],
)
def test_measure(measure, arguments, expected):
    assert measure(*arguments) == expected


def test_a_sign_is_part_of_a_number():
    assert t.stated_numbers("From -40 to -2 million") == {-40, -2e6}
    assert t.number_closeness("It is -40", "40") == 0
