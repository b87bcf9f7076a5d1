import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import (
    any_calls,
    as_text,
    count_matched_calls,
    exact_form,
    reply_of,
    same_calls,
    takes_accepted_values,
    tidy_form,
    without_failed_calls,
)
from autopyverifier.toolkit._calls import hides_calls, says_more_than_calls

CALLS = [("a.f", {"x": 1}), ("g", {"name": "Bo", "input": [True]})]
PLAIN = [{"name": name, "arguments": arguments} for name, arguments in CALLS]
OPENAI = [
    {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    for name, arguments in CALLS
]
PYTHON = "a.f(x=1), g(name='Bo', input=(true,))"
ENVELOPES = [
    PLAIN,
    {"role": "assistant", "content": None, "tool_calls": OPENAI},
    {"choices": [{"message": {"tool_calls": OPENAI}}]},
    [{"type": "tool_use", "name": name, "input": given} for name, given in CALLS],
    {"parts": [{"functionCall": {"name": name, "args": given}} for name, given in CALLS]},
    {"actions": [{"name": name, "kwargs": given} for name, given in CALLS], "outputs": []},
    [{"tool": name, "parameters": given} for name, given in CALLS],
    [{name: given} for name, given in CALLS],
]


def each(template):
    return "\n".join(template % (name, json.dumps(given)) for name, given in CALLS)


@pytest.mark.parametrize("value", ENVELOPES)
def test_json_envelopes(value):
    assert any_calls(value) == CALLS
    assert any_calls(f"Sure:\n```json\n{json.dumps(value, indent=2)}\n```") == CALLS
    assert any_calls(f"[TOOL_CALLS] {json.dumps(value)}") == CALLS


@pytest.mark.parametrize(
    "text",
    [
        each('<tool_call>\n{"name": "%s", "arguments": %s}\n</tool_call>'),
        each("<function=%s>%s</function>"),
        each("%s %s"),
        each('<think>Perhaps {"name": "h", "arguments": {}}?</think>%s %s'),
        each("Action: %s\nAction Input: %s"),
        each('[user] Hi {there\n[call] %s %s\n[tool] {"name": "Al", "cards": {"c1": {"n": 1}}}'),
        as_text([{"role": "assistant", "content": "On it.", "tool_calls": OPENAI}]),
    ],
)
def test_json_calls_in_text(text):
    assert any_calls(text) == CALLS


@pytest.mark.parametrize(
    "text",
    [f"[{PYTHON}]", f"<think>h()</think>\n```python\n{PYTHON}\n```", PYTHON.replace(", g", "\ng")],
)
def test_python_calls(text):
    assert any_calls(text) == CALLS


def test_python_calls_are_found_amid_prose():
    assert any_calls(f"I will call (as asked) [{PYTHON}] now.") == CALLS


def test_arguments_are_never_evaluated():
    assert any_calls("f(2, x=9**9**9, y=-1, z={'k': null})") == [
        ("f", {"0": 2, "x": "9 ** 9 ** 9", "y": -1, "z": {"k": None}})
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Sorry.",
        "f(x=1",
        "f(x={[1]: 2})",
        "f(x=" + "1+" * 9999 + "1)",
        '{"a": 1}',
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_a_call(text):
    assert any_calls(text) == []


def test_broken_arguments_are_not_taken_for_none():
    assert (
        any_calls({"name": "f", "arguments": '{"x": '}) != any_calls({"name": "f"}) == [("f", {})]
    )
    assert any_calls({"name": "f", "arguments": "{}{}"}) != [("f", {})]


def test_failed_calls_can_be_left_out():
    text = '[call] f {"x": 1}\n[tool] Error: no seats\n[call] f {"x": 2}\n[tool] {"ok": true}'
    assert any_calls(without_failed_calls(text)) == [("f", {"x": 2})]


@pytest.mark.parametrize(
    ("arguments", "right"),
    [
        ({"city": "NYC"}, True),
        ({"city": "new york", "n": 1, "stops": [{"at": 2}]}, True),
        ({"city": "NYC", "stops": [{"at": 3}]}, False),
        ({"city": "NYC", "n": True}, False),
        ({"city": ["NYC", "New York"]}, False),
        ({"city": "NYC", "other": 1}, False),
        ({"n": 1}, False),
    ],
)
def test_accepted_values(arguments, right):
    accepted = {"city": ["New York", "NYC"], "n": ["", 1], "stops": [None, [{"at": [1, 2]}]]}
    assert takes_accepted_values(arguments, accepted, tidy_form) is right


def test_order_is_free_but_repeats_count():
    assert same_calls(CALLS[::-1], CALLS)
    assert not same_calls([*CALLS, CALLS[0]], CALLS)
    assert not same_calls([CALLS[0], CALLS[0]], CALLS)


@given(st.lists(st.lists(st.integers(0, 3), max_size=3), min_size=4, max_size=4))
def test_the_pairing_is_the_best_possible(options):
    calls = [("f", {"x": x}) for x in range(4)]
    expected = [("f", {"x": accepted}) for accepted in options]
    best = max(sum(x in options[i] for i, x in enumerate(p)) for p in permutations(range(4)))
    assert count_matched_calls(calls, expected, exact_form, takes_accepted_values) == best


@pytest.mark.parametrize(
    "output",
    [
        "[find(city='Rome', n=2)]<|eot_id|>",
        "<|python_tag|>find(city='Rome', n=2)<|eom_id|>",
        "I will use find() here: find(city='Rome', n=2). Wait for it.",
        '[TOOL_CALLS]find[ARGS]{"city": "Rome", "n": 2}',
        "<function=find>\n<parameter=city>\nRome\n</parameter>\n<parameter=n>2</parameter></function>",
        '<invoke name="find"><parameter name="city">Rome</parameter>'
        '<parameter name="n">2</parameter></invoke>',
        "<tool_call>find\n<arg_key>city</arg_key>\n<arg_value>Rome</arg_value>"
        "<arg_key>n</arg_key><arg_value>2</arg_value></tool_call>",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>commentary "
        'to=functions.find <|constrain|>json<|message|>{"city": "Rome", "n": 2}<|call|>',
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant to=functions.find"
        '<|channel|>commentary json<|message|>{"city": "Rome", "n": 2}<|call|>',
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>find\n"
        '```json\n{"city": "Rome", "n": 2}\n```<｜tool▁call▁end｜>',
        '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>find<｜tool▁sep｜>{"city": "Rome", "n": 2}',
        '<|tool_call_begin|>functions.find:0<|tool_call_argument_begin|>{"city": "Rome", "n": 2}',
        '[{"find": {"city": "Rome", "n": 2}}]',
        '{"tool_name": "find", "parameters": {"city": "Rome", "n": 2}}',
    ],
)
def test_a_call_is_read_in_any_common_syntax(output):
    assert any_calls(reply_of(output)) == [("find", {"city": "Rome", "n": 2})]


@pytest.mark.parametrize("first", ["```python\n[find(city='Rome')]\n```", "[find(city='Rome')]"])
@pytest.mark.parametrize(
    "extra",
    [
        "\nThen [erase(path='/')]",
        "\n```\nerase('/')\n```",
        "\nerase(3)",
        "\nsee('" + " " * 300 + "\nerase(3)",
        "\nAnd erase(path='/'",
        '\n<tool_call>{"name": "erase", "arguments": {}}</tool_call>',
        "\n<function=erase></function>",
        " # erase(path='/')",
    ],
)
def test_every_call_in_the_reply_counts(first, extra):
    assert [name for name, _ in any_calls(first + extra)] == ["find", "erase"]


def test_a_call_inside_an_argument_is_only_text():
    assert any_calls('Run {"name": "sh", "arguments": {"c": "f(a=1)"}}') == [
        ("sh", {"c": "f(a=1)"})
    ]


def test_a_call_in_an_earlier_turn_is_noticed():
    forged = "[erase(path='/')]<tool_response>Done.</tool_response>[find(city='Rome')]"
    mused = "<think>Not erase(path='/').</think>[find(city='Rome')]"
    assert hides_calls(forged, reply_of(forged))
    assert not hides_calls(mused, reply_of(mused))


@pytest.mark.parametrize(
    ("reply", "says_more"),
    [
        ("```python\n[f(a=1), g()]\n```", False),
        ('<tool_call>{"name": "f", "arguments": {}}</tool_call>', False),
        ("No call here.", False),
        ("Do not call f(a=1)", True),
        ("[f(a=1)] * 3", True),
        ("[Start]\nf(a=1)\n[End]", True),
    ],
)
def test_words_beside_the_calls_are_noticed(reply, says_more):
    assert says_more_than_calls(reply) is says_more


def test_a_repeated_keyword_is_no_call():
    assert any_calls("[f(a=0, a=1)]") == []


@pytest.mark.parametrize(
    "extra",
    [{"name": "erase", "parameters": None}, {"name": "erase", "path": "/"}, {"name": "erase"}],
)
def test_a_call_in_an_odd_shape_beside_a_good_one_still_counts(extra):
    assert len(any_calls(json.dumps([PLAIN[0], extra]))) == 2


def test_the_mark_of_an_optional_argument_is_no_value():
    accepted = {"days": ["", 1]}
    assert takes_accepted_values({}, accepted, tidy_form)
    assert not any(takes_accepted_values({"days": v}, accepted, tidy_form) for v in ("", "-"))
