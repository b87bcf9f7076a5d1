from decimal import Decimal

import pytest

from _shipped.labellers import answers_correctly, extracts_correctly, final_number


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("Eli has 16 + 3 = 19 pencils.", "19"),
        ("So 18 - 6 = 12 are left.\n#### 12\nThe answer is: 13", "13"),
        ("That leaves 20-4", "4"),
        ("$32 - $96 = -$24.", "-24"),
        ("It costs $1,200.50. I hope that helps!", "1200.5"),
        ("It takes 8 days to walk 24 miles.", "8"),
        ("Bo shares 6 cards among 3 friends, so each gets 2.", "2"),
        ("There are 2 left, as he bought 4 packs.", "2"),
        ("After buying 3 pens, Vik has $17.", "17"),
        ("Vik has 2 more than Bo, so 2 + 8 = 10.", "10"),
        ("There are 2.14 pages (rounded to 2 places).", "2.14"),
        ("8 * 9 = 72 books. This is equivalent", None),
        ("I have no idea.", None),
        ("", None),
    ],
)
def test_final_number(output, answer):
    assert final_number(output) == (answer and Decimal(answer))


def test_only_the_final_number_counts():
    assert answers_correctly("Ivo pays $28.00.", "28")
    assert not answers_correctly("4 * 7 = 28, so Ivo pays $56.", "28")


@pytest.mark.parametrize(
    ("output", "good"),
    [
        ('{"name": "Bo", "age": 57}', True),
        ('```json\n{"age": 57, "name": "bo"}\n```\n', True),
        ('{"name": "Bo", "age": "57"}', False),
        ('{"name": "Bob", "age": 57}', False),
        ('{"Name": "Bo", "age": 57}', False),
        ('{"name": "Bo"}', False),
        ('{"name": "Bo", "age": 57, "city": "Riga"}', False),
        ('{"name": "Bo", "age": 5, "age": 57}', False),
        ('{"name": "Bo", "age": 57,}', False),
        ('Here: {"name": "Bo", "age": 57}', False),
        ('[["name", "Bo"], ["age", 57]]', False),
        ("", False),
    ],
)
def test_extraction(output, good):
    assert extracts_correctly(output, {"name": "Bo", "age": 57}) is good
