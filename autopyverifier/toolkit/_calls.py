"""Read tool calls in Python or JSON syntax, and match them with the expected ones."""

import ast
import json
import re
from collections.abc import Callable
from typing import Any

from autopyverifier.toolkit._answers import THINKING_TAG, after_thinking
from autopyverifier.toolkit._structures import (
    exact_form,
    is_json,
    json_spans,
    parse_python,
    same_json,
)

__all__ = [
    "any_calls",
    "calls_in",
    "count_matched_calls",
    "json_calls",
    "python_calls",
    "same_calls",
    "takes_accepted_values",
    "without_failed_calls",
]

ARGUMENT_KEYS = ("parameters", "args", "kwargs", "input", "params", "action_input")
CALL_NAME_KEYS = ("name", "function", "tool", "tool_name", "action")
# What may stand before the arguments: `[call] name `, `<function=name>` or `Action: name`.
CALL_LABEL = re.compile(
    r"(?:\n(?:\[\w+\] ?|\w+: )?(?=[\w.-]+ ?\Z)|<function=|Action: )([\w.-]+)"
    r"(?: ?|>\s*|\s+Action Input: ?)\Z"
)


def python_calls(text: str) -> list[tuple[str, dict[str, Any]]]:
    """The name and arguments of each call, if the text is only calls: `[f(a=1), g(b="x")]`."""
    if len(after_thinking(text)) > 100_000:  # Far more than real calls take, and slow to parse.
        return []
    tree, calls = parse_python(text), []
    for statement in tree.body if tree else []:
        value = statement.value if isinstance(statement, ast.Expr) else None
        for node in value.elts if isinstance(value, ast.List | ast.Tuple) else [value]:
            if not isinstance(node, ast.Call):
                return []
            given = [*enumerate(node.args), *((item.arg, item.value) for item in node.keywords)]
            try:
                calls.append((ast.unparse(node.func), {str(k): literal_of(v) for k, v in given}))
            except (ValueError, TypeError, RecursionError, OverflowError):
                return []
    return calls


def literal_of(node: ast.expr) -> Any:
    """The value that an argument spells out. Anything to be worked out stays as its source."""
    if isinstance(node, ast.List | ast.Tuple):
        return [literal_of(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        fields = zip(node.keys, node.values, strict=True)
        return {key and literal_of(key): literal_of(value) for key, value in fields}
    try:
        return ast.literal_eval(node)
    except ValueError:
        source = ast.unparse(node)
        return {"true": True, "false": False, "null": None}.get(source, source)


def calls_in(value: Any, depth: int = 0) -> list[tuple[str, dict[str, Any]]]:
    """The calls in a JSON value: a name beside its arguments, however wrapped, or {name: {...}}."""
    if isinstance(value, list) and depth < 12:
        return [call for item in value for call in calls_in(item, depth + 1)]
    if not isinstance(value, dict) or depth >= 12:
        return []
    names = [value[key] for key in CALL_NAME_KEYS if isinstance(value.get(key), str)]
    given = [value["arguments"] or {}] if "arguments" in value else []
    given += [value[key] for key in ARGUMENT_KEYS if isinstance(value.get(key), dict)]
    if names and (given or list(value) == ["name"]):
        arguments = given[0] if given else {}
        if isinstance(arguments, str) and is_json(arguments):
            arguments = json.loads(arguments)
        return [(names[0], arguments if isinstance(arguments, dict) else {"0": given[0]})]
    wrapped = calls_in(list(value.values()), depth + 1)
    keyed = depth < 2 and len(value) == 1 and all(isinstance(v, dict) for v in value.values())
    return list(value.items()) if keyed and not wrapped else wrapped


def outside_thinking(text: str) -> str:
    """The text between thinking blocks too, since a transcript may think before every call."""
    parts = ["/", *THINKING_TAG.split(text), ""]  # Each piece lies between its two tags' slashes.
    return "\n".join(parts[i] for i in range(1, len(parts), 2) if parts[i - 1] and not parts[i + 1])


def json_calls(text: str) -> list[tuple[str, dict[str, Any]]]:
    """The calls written as JSON anywhere in a text, `name {arguments}` lines included."""
    text = "\n" + outside_thinking(text)
    calls: list[tuple[str, dict[str, Any]]] = []
    for start, _, value in json_spans(text):
        label = CALL_LABEL.search(text[max(0, start - 100) : start])
        labelled = [(label[1], value)] if label and isinstance(value, dict) else []
        calls += (calls_in(value, depth=2) or labelled) if labelled else calls_in(value)
    return calls


def any_calls(value: Any) -> list[tuple[str, dict[str, Any]]]:
    """The calls in a JSON value or a text, in either syntax, with or without prose around them."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        return calls_in(value)
    text = after_thinking(value)
    opening = re.search(r"(?<![\w.])[\w.]+\((?:\w+ ?=|\))", text)
    amid_prose = text[opening.start() : text.rfind(")") + 1] if opening else ""
    return python_calls(text) or json_calls(value) or python_calls(amid_prose)


def without_failed_calls(transcript: str) -> str:
    """A transcript without the calls that the tool answered with an error."""
    return re.sub(r'(?im)^.*\}\n+(?:\[tool\]|tool:) (?:\{")?error\b.*', "", transcript)


def takes_accepted_values(value: Any, accepted: Any, form: Callable[[Any], Any]) -> bool:
    """Whether each field has one of the values listed for it. "" or null makes it optional."""
    if isinstance(value, list) and isinstance(accepted, list) and len(value) == len(accepted):
        return all(takes_accepted_values(v, a, form) for v, a in zip(value, accepted, strict=True))
    if not (isinstance(value, dict) and isinstance(accepted, dict)):
        return bool(form(value) == form(accepted))
    for key, listed in accepted.items():
        options = listed if isinstance(listed, list) else [listed]
        if key not in value and ("" in options or None in options):
            continue
        if key not in value or not any(takes_accepted_values(value[key], o, form) for o in options):
            return False
    return all(key in accepted for key in value)


def count_matched_calls(
    calls: list[Any],
    expected: list[Any],
    form: Callable[[Any], Any] = exact_form,
    same: Callable[..., bool] = same_json,
) -> int:
    """How many expected calls can each be paired with a call of its own, in any order."""
    fitting = [
        [i for i, (name, given) in enumerate(calls) if name == wanted and same(given, values, form)]
        for wanted, values in expected[:200]
    ]
    paired: dict[int, int] = {}

    def pair(wanted: int, tried: set[int]) -> bool:
        """Find it a free call, or take one from an expected call that has another."""
        for index in fitting[wanted]:
            if index not in tried:
                tried.add(index)
                if index not in paired or pair(paired[index], tried):
                    paired[index] = wanted
                    return True
        return False

    return sum(pair(wanted, set()) for wanted in range(len(fitting)))


def same_calls(
    calls: list[Any],
    expected: list[Any],
    form: Callable[[Any], Any] = exact_form,
    same: Callable[..., bool] = same_json,
) -> bool:
    """Whether the calls are the expected ones and no others, in any order."""
    return len(calls) == len(expected) == count_matched_calls(calls, expected, form, same)
