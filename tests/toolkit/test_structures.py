import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import (
    defined_functions,
    exact_form,
    is_json,
    json_field,
    loose_form,
    parse_json,
    parse_python,
    same_json,
    share_of_fields,
    tidy_form,
)

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 5 ", 5),
        ('See [1]:\n```json\n{"a": [1, "}"]}\n```', {"a": [1, "}"]}),
        ('{"a": {"b": 1}, "c": ', None),
        ('{"a": 1,, "b": {"c": 2}}', None),
        ('{"a": [1, 2], "b": "cut [3] off', None),
        ("{'a': 1}", None),
        ('{"a": 1, "a": 2}', None),
        ('{"a": NaN}', None),
        ("[" * 100_000, None),
        ("[" + "1" * 5000 + "]", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_parse_json(text, value):
    assert parse_json(text) == value


def test_is_json_allows_nothing_else():
    assert is_json('{"a": null}\n')
    assert not any(map(is_json, ["", "NaN", '```\n{"a": 1}\n```', '{"a": 1} Done.']))


def test_json_field():
    assert json_field('So: {"a": {"b": 2}}', "a", "b") == json_field({"a": 2}, "a") == 2
    assert json_field("[1]", "a") is None


@pytest.mark.parametrize(
    ("value", "expected", "forms"),
    [
        (1, 1.0, "exact tidy loose"),
        ({"a": 1, "b": [None]}, {"b": [None], "a": 1}, "exact tidy loose"),
        ("New York, NY", "new york ny", "tidy loose"),
        (["5.0", "True"], [5, True], "loose"),
        (True, 1, ""),
        ("1.5", "15", ""),
        ("-5", "5", ""),
        (".5", "5", ""),
        ("12,50", "1250", ""),
        ("2025-1-12", "2025-11-2", ""),
        ("-", "", ""),
        ([1, 2], [2, 1], ""),
        ({"a": 1, "b": 2}, {"a": 1}, ""),
    ],
)
def test_each_form_forgives_just_what_it_says(value, expected, forms):
    named = {"exact": exact_form, "tidy": tidy_form, "loose": loose_form}
    assert [name for name in named if same_json(value, expected, named[name])] == forms.split()


def test_share_of_fields():
    expected = {"a": 1, "b": {"c": "X", "d": None}, "e": [1]}
    assert share_of_fields({"a": 1, "b": {"c": "x"}, "e": [1]}, expected) == 0.5
    assert share_of_fields({"a": 1, "b": {"c": "x"}, "e": [1]}, expected, tidy_form) == 0.75
    assert share_of_fields(None, expected) == 0


@given(JSON, JSON)
def test_json_survives_prose_and_equals_only_itself(value, other):
    assert same_json(parse_json(f"Here: {json.dumps({'v': value})}. Done."), {"v": value})
    assert share_of_fields(value, value, loose_form) == 1
    assert value == other or not same_json(value, other)


def test_python_is_parsed_and_never_run():
    code = "Here:\n```python\nraise SystemExit\nclass A:\n    def f(self): ...\n```"
    assert defined_functions(code) == ["A", "f"]
    assert defined_functions("# def f(): pass") == defined_functions("def f(:") == []
    assert all(parse_python(text) is None for text in ["a b", "\0", "(" * 9999, "-" * 99999 + "1"])
