"""Read tool calls in any common syntax: Python, JSON, XML, or a name before JSON arguments."""

import ast
import json
import re
from typing import Any

from autopyverifier.toolkit._code import python_tree
from autopyverifier.toolkit._structures import is_json, json_spans
from autopyverifier.toolkit._values import Unevaluated

__all__ = ["any_calls", "without_failed_calls"]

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


def any_calls(value: Any) -> list[tuple[str, dict[str, Any]]]:
    """Every call in a JSON value or a text, in any syntax, with or without prose around them."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        return calls_in_json(value)
    if is_json(value):
        data = json.loads(value)
        return calls_in_json(data) or ([] if isinstance(data, dict) else any_calls(data))
    text = "\n" + REASONING.sub("\n", value)
    if "#" not in text and (whole := calls_in_code(text)):  # A comment could hide a call.
        return whole
    calls = [call for _, _, spelt in outermost_spans(text) for call in spelt]
    # Beside a call of f with arguments, a bare "f()" only names it.
    called = {name for name, arguments in calls if arguments}
    return [
        call for call in calls if call[1] or call[0] not in called or f"{call[0]}()" not in text
    ]


def outermost_spans(text: str) -> list[tuple[int, int, list[Any]]]:
    """The spans of every syntax. A call in another's arguments, or in data, is only text."""
    spans: list[tuple[int, int, list[Any]]] = []
    found = xml_spans(text) + python_spans(text) + json_call_spans(text)
    for span in sorted(found, key=lambda span: span[0]):
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    return spans


def says_more_than_calls(reply: str) -> bool:
    """Whether a reply holds calls, and something besides them and their wrapping."""
    text = "\n" + reply
    spans = [span for span in outermost_spans(text) if span[2]]
    rest, position = "", 0
    for start, end, calls in spans:
        rest += text[position:start].replace(calls[0][0], "") + " "
        position = end
    return bool(spans) and bool(CALL_WRAPPING.sub("", rest + text[position:]))


def hides_calls(output: str, reply: str) -> bool:
    """Whether an output makes calls outside its reply, as in a turn that it may have forged."""
    return output != reply and len(any_calls(output)) > len(any_calls(reply))


def calls_in_code(code: str) -> list[tuple[str, dict[str, Any]]]:
    """The calls of a program that is nothing but calls and lists of them."""
    tree, calls = python_tree(code) if len(code) <= LONGEST_CALLS else None, []
    for statement in tree.body if tree else []:
        value = statement.value if isinstance(statement, ast.Expr) else None
        for node in value.elts if isinstance(value, (ast.List, ast.Tuple)) else [value]:
            if not isinstance(node, ast.Call):
                return []
            given = [*enumerate(node.args), *((item.arg, item.value) for item in node.keywords)]
            if len(dict(given)) < len(given):  # A repeated keyword, which Python would refuse.
                return []
            try:
                calls.append((ast.unparse(node.func), {str(k): literal_of(v) for k, v in given}))
            except (ValueError, TypeError, RecursionError, OverflowError):
                return []
    return calls


def python_spans(text: str) -> list[tuple[int, int, list[Any]]]:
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


def xml_spans(text: str) -> list[tuple[int, int, list[Any]]]:
    """The start, end and call of each call in tags. A value that is JSON is read as JSON."""
    spans = []
    for call in XML_CALL.finditer(text):
        arguments, end = {}, call.end()
        while argument := XML_ARGUMENT.match(text, end):
            spelt, end = argument[2].strip(), argument.end()
            as_json = {"True": "true", "False": "false", "None": "null"}.get(spelt, spelt)
            arguments[argument[1]] = json.loads(as_json) if is_json(as_json) else spelt
        spans.append((call.start(), end, [(call[1], arguments)]))
    return spans


def json_call_spans(text: str) -> list[tuple[int, int, list[Any]]]:
    """The start, end and calls of each JSON value. One that is only data has no calls."""
    spans = []
    for start, end, value in json_spans(text):
        label = CALL_LABEL.search(text[max(0, start - 100) : start])
        if label and isinstance(value, dict):
            calls = calls_in_json(value, depth=2) or [(label[1], value)]
        else:
            calls = calls_in_json(value)
        spans.append((start, end, calls))
    return spans


def literal_of(node: ast.expr) -> Any:
    """The value that an argument spells out. Anything to be worked out stays as its source."""
    if isinstance(node, (ast.List, ast.Tuple)):
        return [literal_of(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        values = map(literal_of, node.values)
        return {key and literal_of(key): next(values) for key in node.keys}
    try:
        return ast.literal_eval(node)
    except ValueError:
        source = ast.unparse(node)
        return {"true": True, "false": False, "null": None}.get(source, Unevaluated(source))


def calls_in_json(value: Any, depth: int = 0) -> list[tuple[str, dict[str, Any]]]:
    """The calls in a JSON value: a name beside its arguments, however wrapped, or {name: {...}}."""
    if isinstance(value, list) and depth < 12:
        found = [calls_in_json(item, depth + 1) for item in value]
        named = [item for item in value if isinstance(item, dict) and "name" in item]
        if any(found) and len(named) > sum(map(bool, found)):  # One in no known shape still counts.
            found.append([("an unread call", {})])
        return [call for calls in found for call in calls]
    if not isinstance(value, dict) or depth >= 12:
        return []
    names = [value[key] for key in CALL_NAME_KEYS if isinstance(value.get(key), str)]
    given = [value[key] or {} for key in ARGUMENT_KEYS if key in value]
    given = [one for one in given if isinstance(one, dict) or "arguments" in value]
    if names and (given or list(value) == ["name"]):
        arguments = given[0] if given else {}
        if isinstance(arguments, str) and is_json(arguments):
            arguments = json.loads(arguments)
        return [(names[0], arguments if isinstance(arguments, dict) else {"0": given[0]})]
    wrapped = calls_in_json(list(value.values()), depth + 1)
    if wrapped or depth >= 2 or len(value) != 1:
        return wrapped
    return [(name, fields) for name, fields in value.items() if isinstance(fields, dict)]


def without_failed_calls(transcript: str) -> str:
    """A transcript without the calls that the tool answered with an error."""
    return re.sub(r'(?im)^.*\}\n+(?:\[tool\]|tool:) (?:\{")?error\b.*', "", transcript)
