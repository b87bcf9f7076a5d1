import pytest

from autopyverifier.toolkit import broken_requirements, tally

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
        ('"Well. Bye."', "ends with end", 1),
        ("Ça va ? Oui ! 好。", "sentences", 3),
        ("ÉTÉ Où ДА", "capital words", 2),
        ("été Да", "accented letters", 2),
        ("été Да", "Cyrillic letters", 2),
        ("été Да", "capital letters", 1),
        ("<<a>> <<b <<>>", "spans << >>", 1),
        ("a ~~~ b ~~~", "parts ~~~", 2),
        ("a; b; c", "marks ;", 2),
        ("«a»", "wrappers « »", 1),
        ('"', 'wrappers " "', 0),
        ("Tu vois, toi ? Tulipe.", "any tu toi", 2),
        ("```json\n{}\n```", "JSON values", 1),
        ("{a}", "JSON values", 0),
    ],
)
def test_tally(text, what, expected):
    assert tally(text, what, ITEM) == expected


def test_rules_apply_to_items_of_their_kind():
    rules = [({"kind": "short"}, "words", "<=", "most"), ({"kind": "plain"}, "commas", "==", 0)]
    short, plain = {"kind": "short", "most": 2}, {"kind": "plain"}
    assert broken_requirements("a, b", short, rules) == 0
    assert broken_requirements("a, b c", short, rules) == 1
    assert broken_requirements("a, b c", [short, plain, "stray"], rules) == 2
    assert broken_requirements("a, b c", [{"kind": "short", "most": None}], rules) is None
    assert broken_requirements("a, b c", None, rules) is None


def test_a_requirement_with_no_rule_leaves_the_count_unknown_unless_another_is_broken():
    rules = [({"kind": "plain"}, "commas", "==", 0)]
    plain, unknown = {"kind": "plain"}, {"kind": "rhymes"}
    assert broken_requirements("a b", [plain], rules) == 0
    assert broken_requirements("a b", [plain, unknown], rules) is None
    assert broken_requirements("a, b", [plain, unknown], rules) == 1


def test_a_guessed_rule_leaves_a_doubt_unless_a_proven_one_is_broken():
    rules = [({"kind": "plain"}, "commas", "==", 0), ({"kind": "brief"}, "words", "<", 3, "why")]
    both = [{"kind": "brief"}, {"kind": "plain"}]
    findings = [broken_requirements(text, both, rules) for text in ("a b", "a b c", "a, b c")]
    assert [(one, list(one.unproven)) for one in findings] == [(0, ["why"]), (1, ["why"]), (2, [])]
    assert (findings[1].where, findings[1].read, findings[1].expected) == ("words", 3, "< 3")
