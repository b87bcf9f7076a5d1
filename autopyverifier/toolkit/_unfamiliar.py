"""What a script needs, besides known words, to tell a row that is unlike the fitting ones."""

import re
from collections.abc import Container
from typing import Any

from autopyverifier.toolkit._calls import any_calls
from autopyverifier.toolkit._missing import is_missing
from autopyverifier.toolkit._reply import (
    NEXT_QUESTION,
    assistants_turns,
    reply_of,
    without_reasoning,
)

# Kinds of markup, each named by an example. They overlap, so that a narrow kind still holds where
# a wide one varies too freely to be of use. Most start with a plain character, for speed.
MARKUP_PATTERNS = {
    "<|end|>": r"<[|｜/][^\s<>]{1,40}>",
    "<notes>": r"<[A-Za-z_][\w:.-]{1,40}(?=[^<>\n]{0,80}>)",
    "[NOTES]": r"\[(?:/\w{1,30}|[A-Z_ ]{3,30})\]",
    "User:": r"""(?xi) \n\W{0,5} (?=[ahmqstudor]) (?: ai|assistant|human|model|q|question|system
        | tool | user | (?:analysis|draft|observation|reason|scratch|think|thought)\w* )
        \W{0,3}[:\n]""",
    "Notes:": r"\n\W{0,5}[A-Za-z][\w ]{1,20}\W{0,2}:",
    "=====": r"\n([-=_*#%~@+:<>]{3})",
    "> Quote": r"\n([^\w\s])",
    "My thoughts:": r"^\n.{0,30}\b(?i:(thinking|thoughts?|reasoning))\b.{0,30}[:\n]",
    "{ first": r"^\n[^\w\s]",
    "@@": r"[@#%~^|:;=<>][@#%~^|:;=<>]",
    "```": r"```\w{0,20}",
    '"key":': r'"\w{1,30}":',
    "key='": r"""=(?<=\w=)['"]""",
    "'key':": "':",
    "An escape": r"\\(?:n(?![a-z])|u(?=[0-9a-f]{4}))",
    "&lt;": r"&#?\w{2,5};",
    "◁": r"[\x00-\x08\x0e-\x1f\u2500-\u27ef\u3008-\u301b\ue000-\uf8ff\ufffd]",
    "A symbol": r"[^\x00-\x7f](?<![\w\s\u0300-\u1fff\u2010-\u2027])",
}
MARKUP = {kind: re.compile(pattern) for kind, pattern in MARKUP_PATTERNS.items()}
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


def markup_in(text: str, ignored: Container[str] = ()) -> set[str]:
    """The tags, tokens and labels of every kind but these. A line end is put before the text."""
    text, found = "\n" + text, set()
    for kind, pattern in MARKUP.items():
        if kind not in ignored:
            found.update(pattern.findall(text))
    return found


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
