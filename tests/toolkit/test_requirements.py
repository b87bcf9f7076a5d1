import pytest

from autopyverifier.toolkit import broken_rules, tally

ITEM = {"word list": ["Cat", "dog"], "end": "Bye."}


@pytest.mark.parametrize(
    ("text", "what", "expected"),
    [
        ("It's well-known, no?", "words", 3),
        ('1. He said "no." Fine! Really', "sentences", 2),
        ("a\nb\n\n\nc\n\n", "paragraphs", 2),
        ("a\n***\nb", "parts between dividers", 2),
        ("- a\n* b\n**c**", "bullets", 2),
        ("```json\n{}\n```", "enclosing braces", 1),
        ("cat cat dog dog dog", "uses of word list", 2),
        ("cats and a DOG", "words from word list", 1),
        ("Well. bye. ", "ends with end", 1),
        ("Well. bye. ", "starts with end", 0),
        ("cat", "uses of missing", 0),
    ],
)
def test_tally(text, what, expected):
    assert tally(text, what, ITEM) == expected


def test_rules_apply_to_items_of_their_kind():
    rules = [({"kind": "short"}, "words", "<=", "most"), ({"kind": "plain"}, "commas", "==", 0)]
    short, plain = {"kind": "short", "most": 2}, {"kind": "plain"}
    assert broken_rules("a, b", short, rules) == 0
    assert broken_rules("a, b c", short, rules) == 1
    assert broken_rules("a, b c", [short, plain, "stray"], rules) == 2
    assert broken_rules("a, b c", [{"kind": "short", "most": None}], rules) == 0
    assert broken_rules("a, b c", None, rules) is None
