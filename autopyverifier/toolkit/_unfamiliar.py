"""What a script needs, besides known words, to tell a row that is unlike the fitting ones."""

import re
from collections.abc import Iterable
from typing import Any

from autopyverifier.toolkit._calls import any_calls
from autopyverifier.toolkit._missing import is_missing
from autopyverifier.toolkit._reply import (
    NEXT_QUESTION,
    assistants_turns,
    reply_of,
    without_reasoning,
)

TEXT_SHAPE = re.compile(
    r"""(?P<json>\W*[\[{]\s*["'{\[])                    # ["Paris"]
    | (?P<marked>.*?(\#\#|boxed|</|[Aa]nswer(\ is|:)))  # The answer is 4
    | (?P<quoted>\w?["'`]|\*\*|\w+\(['"\[])             # "4", **4**, array(['4'])
    | (?P<labelled>\(?[A-Za-z]+[):]\ )                  # (B) 4
    | (?P<placeholder>(?i:null|none|n/a|tbd|todo)$)
    | (?P<lines>.*?\n)
    | (?P<passage>.{300})
    | (?P<options>.*?[|;])                              # Paris | paris
    | (?P<prose>.*?[^\W\d]{3}\ [^\W\d]{3})              # see page 12
    | (?P<value>)                                       # 3/4, Paris""",
    re.VERBOSE,
)


def markup_in(text: str, patterns: Iterable[str]) -> set[str]:
    """The tags, tokens and labels that these patterns find. A line end is put before the text."""
    text = "\n" + text
    return {mark for pattern in patterns for mark in re.findall(pattern, text)}


def runs_on(output: str, reply: str) -> bool:
    """Whether the reply was cut at what only looks like a question that the model invented."""
    return output != reply and bool(re.search(NEXT_QUESTION, output.rpartition(reply or " ")[2]))


def calling_turns(output: str, query: str = "") -> str:
    """Every turn of the assistant's that calls a tool, or else its reply."""
    turns = assistants_turns(without_reasoning(output, query))
    reply = reply_of(output, query)
    if [turn.strip() for turn in turns] == [reply.strip()]:
        return reply
    return "\n".join(turn.strip() for turn in turns if any_calls(turn)) or reply


def shape_of(value: Any) -> str:
    """What kind of value this is, such as "list of prose"."""
    if is_missing(value):
        return f"empty: {value!r}"
    if isinstance(value, list):
        return "list of " + shape_of(value[0])
    if isinstance(value, dict):
        is_nested = all(isinstance(inner, dict) for inner in value.values())
        return "object of objects" if is_nested else "object"
    return TEXT_SHAPE.match(str(value).strip()).lastgroup  # type: ignore[union-attr,return-value]
