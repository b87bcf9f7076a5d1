from autopyverifier.propose.model._fields import describe_fields
from autopyverifier.rows import Row


def outline(contexts):
    return describe_fields([Row("q", "o", context) for context in contexts])


def test_every_kind_of_item_is_listed_with_its_own_keys_even_if_rare():
    items = [{"type": "length", "most": n} for n in range(40)]
    items += [{"type": "word", "word": "cat"}] * 20 + [{"type": "rhyme", "strict": True}]
    assert outline({"rules": [item]} for item in items) == [
        '- context["rules"]: list; 1 to 1 items',
        "  - each item: object",
        '    - where "type" is "length" (40 times)',
        '      - "most": number; from 0 to 39',
        '    - where "type" is "word" (20 times)',
        '      - "word": text; always "cat"',
        '    - where "type" is "rhyme" (1 times)',
        '      - "strict": boolean; always true',
    ]


def test_mixed_types_and_missing_fields_are_named():
    assert outline([{"a": 1}, {"a": "x"}, {"a": None}, {}]) == [
        '- context["a"]: number or text or null; in 3 of 4; one of 1, "x"'
    ]


def test_free_form_and_deep_objects_stay_short():
    deep = {}
    for _ in range(50):
        deep = {"inner": [deep]}
    lines = outline({"free": {f"key{n}": "v" * 999 + str(n)}, "deep": deep} for n in range(300))
    assert "300 different keys" in lines[1]
    assert len("".join(lines)) < 1000
