"""Read tool calls in any common syntax: Python, JSON, XML, or a name before JSON arguments."""

import ast
import json
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

from autopyverifier.toolkit._code import python_tree
from autopyverifier.toolkit._structures import is_json, json_spans, without_repeats
from autopyverifier.toolkit._values import Unevaluated

__all__ = ["any_calls", "without_failed_calls"]

Calls = list[tuple[str, dict[str, Any]]]
Spans = Iterable[tuple[int, int, Calls]]
"""Where in a text some calls start and end."""

ARGUMENT_KEYS = ("arguments", "parameters", "args", "kwargs", "input", "params", "action_input")
CALL_NAME_KEYS = ("name", "function", "tool", "tool_name", "action")
# The name that stands before JSON arguments.
CALL_LABEL = re.compile(
    r"""(?: \n (?:\[\w+\]\ ?|\w+:\ )? (?=[\w.-]+\ ?\Z)       # "[call] NAME {"
        | <function= | Action:\ | \[TOOL_CALLS\]\ ?          # "<function=NAME>{"
        | \bfunctions\. | \nfunction\n | (?:\A|\})\n+(?=[\w.-]+\n\Z) )  # Between tokens.
    ([\w.-]+)
    (?: \ ? | >\s* | \s+Action\ Input:\ ? | \[ARGS\] | (?::\d+)?\s+(?:(?:```)?json\s+)? ) \Z""",
    re.X,
)
# <function=NAME>, <invoke name="NAME"> or <tool_call>NAME, and the arguments that follow it.
XML_CALL = re.compile(
    r"""<(?:function=|(?:\w+:)?invoke\ name="|tool_call>) ([\w.-]+) "?>? \s*
    (?=<(?:\w+:)?(?:parameter|arg_key|/))""",
    re.X,
)
XML_ARGUMENT = re.compile(
    r"""<(?:parameter=|(?:\w+:)?parameter\ name="|arg_key>) ([\w.-]+)
    (?:"?[^<>]*>|</arg_key>\s*<arg_value>) ([^<]*(?:<(?!/?(?:\w+:)?(?:parameter|arg_))[^<]*)*)
    </[\w:]+>\s*""",
    re.X,
)
# "f(a=", "f()" or "f('", and any "f(" that opens a line or a list.
PYTHON_CALL = re.compile(
    r"""(?<![\w.\\]) [A-Za-z_][\w.]{0,99} \( (?=\s*(?:\w+\ ?=|[)"'\[{]))
    | (?<![^\n\[]) [A-Za-z_][\w.]{0,99} \(""",
    re.X,
)
PYTHON_MARK = re.compile(r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?|[()]""")
CALL_WRAPPING = re.compile(
    r"""[][\s,;] | ```\w{0,12} | </?(?:\w+:)?(?:tool_calls?|function(?:_calls)?|invoke)=?>
    | TOOL_CALLS | ARGS | (?:to=)?functions\. | \b(?:function|json)\b | :\d+""",
    re.X,
)
# A transcript may think before every call, and its first tag may be missing.
REASONING = re.compile(
    r"(?s)<(think|thinking|thought|reasoning|scratchpad)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?</think>"
)
KEYWORD_ARGUMENT = re.compile(r"\s*\w+ ?=")
MOST_FAILURES = 20
LONGEST_CALLS = 100_000  # Far more characters than real calls take, and slow to parse.


def any_calls(value: Any) -> Calls:
    """Every call in a JSON value or a text, in any syntax, with or without prose around them."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        return calls_in_json(value)
    if is_json(value):
        return any_calls(json.loads(value))
    text = "\n" + REASONING.sub("\n", value)
    if "#" not in text and (whole := calls_in_code(text)):  # A comment could hide a call.
        return whole
    calls = [call for _, _, spelt in outermost_spans(text) for call in spelt]
    # Beside a call of f with arguments, a bare "f()" only names it.
    called = {name for name, arguments in calls if arguments}
    mentioned = {name for name in called if f"{name}()" in text}
    return [call for call in calls if call[1] or call[0] not in mentioned]


def outermost_spans(text: str) -> Spans:
    """The spans of every syntax. A call in another's arguments, or in data, is only text."""
    spans, position = chain(xml_spans(text), python_spans(text), json_call_spans(text)), 0
    for start, end, calls in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            position = end
            yield start, end, calls


def says_more_than_calls(reply: str) -> bool:
    """Whether a reply holds calls, and something besides them and their wrapping."""
    text, rest, position = "\n" + reply, "", 0
    for start, end, calls in outermost_spans(text):
        if calls:
            rest += text[position:start].replace(calls[0][0], "") + " "
            position = end
    return bool(rest and CALL_WRAPPING.sub("", rest + text[position:]))


def hides_calls(output: str, reply: str) -> bool:
    """Whether an output makes calls outside its reply, as in a turn that it may have forged."""
    return output != reply and len(any_calls(output)) > len(any_calls(reply))


def calls_in_code(code: str) -> Calls:
    """The calls of a program that is nothing but calls and lists of them."""
    if len(code) > LONGEST_CALLS or not (tree := python_tree(code)):
        return []
    nodes: list[Any] = []
    for statement in tree.body:
        value = statement.value if isinstance(statement, ast.Expr) else None
        nodes += getattr(value, "elts", [value])
    try:
        return list(map(call_of, nodes))
    except (AttributeError, ValueError, TypeError, RecursionError, OverflowError):
        return []


def call_of(node: Any) -> tuple[str, dict[str, Any]]:
    """It raises for what is no call, and for a repeated keyword, as Python would."""
    given = [*enumerate(node.args), *((item.arg, item.value) for item in node.keywords)]
    return ast.unparse(node.func), without_repeats([(str(k), literal_of(v)) for k, v in given])


def python_spans(text: str) -> Spans:
    """The start, end and calls of each Python call amid other text.

    Beside a whole call, a broken one counts too, as does text with too many to look through.
    """
    whole, broken, failures, position = [], [], 0, 0
    while failures < MOST_FAILURES and (opening := PYTHON_CALL.search(text, position)):
        end = closing_bracket(text, opening.end())
        if calls := calls_in_code(text[opening.start() : end]):
            whole.append((opening.start(), end, calls))
            position = end
            continue
        failures, position = failures + 1, opening.end()
        if failures == MOST_FAILURES or KEYWORD_ARGUMENT.match(text, position):
            call = (opening[0].rstrip("("), {"0": text[position:end]})
            broken.append((opening.start(), position, [call]))
    return whole + broken if whole else []


def closing_bracket(text: str, start: int) -> int:
    """Where the bracket that opened just before `start` is closed, or else the end of the text."""
    depth = 1
    for mark in PYTHON_MARK.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth == 0:
            return mark.end()
    return len(text)


def xml_spans(text: str) -> Spans:
    """The start, end and call of each call in tags. A value that is JSON is read as JSON."""
    for call in XML_CALL.finditer(text):
        arguments, end = {}, call.end()
        while argument := XML_ARGUMENT.match(text, end):
            spelt, end = argument[2].strip(), argument.end()
            as_json = {"True": "true", "False": "false", "None": "null"}.get(spelt, spelt)
            arguments[argument[1]] = json.loads(as_json) if is_json(as_json) else spelt
        yield call.start(), end, [(call[1], arguments)]


def json_call_spans(text: str) -> Spans:
    """The start, end and calls of each JSON value. One that is only data has no calls."""
    for start, end, value in json_spans(text):
        label = CALL_LABEL.search(text[max(0, start - 100) : start])
        if label and isinstance(value, dict):
            yield start, end, calls_in_json(value, depth=2) or [(label[1], value)]
        else:
            yield start, end, calls_in_json(value)


def literal_of(node: ast.expr) -> Any:
    """The value that an argument spells out. Anything to be worked out stays as its source."""
    if isinstance(node, (ast.List, ast.Tuple)):
        return list(map(literal_of, node.elts))
    if isinstance(node, ast.Dict):
        values = map(literal_of, node.values)
        return {key and literal_of(key): next(values) for key in node.keys}
    try:
        return ast.literal_eval(node)
    except ValueError:
        source = ast.unparse(node)
        return {"true": True, "false": False, "null": None}.get(source, Unevaluated(source))


def calls_in_json(value: Any, depth: int = 0) -> Calls:
    """The calls in a JSON value: a name beside its arguments, however wrapped, or {name: {...}}."""
    if depth >= 12 or not isinstance(value, (list, dict)):
        return []
    if isinstance(value, list):
        found = [calls_in_json(item, depth + 1) for item in value]
        named = sum(isinstance(item, dict) and "name" in item for item in value)
        if 0 < sum(map(bool, found)) < named:  # One in no known shape still counts.
            found.append([("an unread call", {})])
        return list(chain(*found))
    names = [value[key] for key in CALL_NAME_KEYS if isinstance(value.get(key), str)]
    given = [value[key] or {} for key in ARGUMENT_KEYS if key in value]
    given = [one for one in given if isinstance(one, dict) or "arguments" in value]
    if names and (given or list(value) == ["name"]):
        arguments = given[0] if given else {}
        if isinstance(arguments, str) and is_json(arguments):
            arguments = json.loads(arguments)
        return [(names[0], arguments if isinstance(arguments, dict) else {"0": arguments})]
    wrapped = calls_in_json(list(value.values()), depth + 1)
    if wrapped or depth >= 2 or len(value) != 1:
        return wrapped
    return [(name, fields) for name, fields in value.items() if isinstance(fields, dict)]


def without_failed_calls(transcript: str) -> str:
    """A transcript without the calls that the tool answered with an error."""
    return re.sub(r'(?im)^.*\}\n+(?:\[tool\]|tool:) (?:\{")?error\b.*', "", transcript)
