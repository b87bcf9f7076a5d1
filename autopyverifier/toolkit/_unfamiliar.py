"""What a script needs, besides known words, to tell a row that is unlike the fitting ones."""

import re
from typing import Any

from autopyverifier.toolkit._calls import any_calls
from autopyverifier.toolkit._reply import assistants_turns, reply_of, without_reasoning

# Markup counts as words do, but anywhere in a reply. A script leaves out a kind that varied freely.
# Patterns that each start with one sign are much quicker than one with several starts.
TAGS = [r"<(?:[|｜/][^\s<>]+|[A-Za-z_][\w:.-]+)>", r"\[(?:/\w+|[A-Z_]{3,})\]", r"&#?\w{2,5};"]
SYMBOLS = [r"[^\t-\r -~\xa0-\u03ff\u2010-\u2027\u2070-\u22ff]"]  # And other writing systems.
OPENINGS = [r"\A(?:[^\w\s]|[A-Za-z ]{1,24}(?::|\n)|\w+\()"]
LAYOUT = [r"\n[-=_*#%~@+:<>]{3}", r"```\w*", r'"\w+":', r"\\n(?![a-z])"]
TEXT_SHAPE = r"""(?x) (?P<nothing>(?:None)?$) | (?P<no_items>\W\W$)
    | (?P<list>\[\s*["'{\[]) | (?P<object>\{\s*["'])
    | (?P<marked>.*?(?:\#\#|boxed|</|[Aa]nswer(?:\ is|:)) | ["'`*] | \(?[A-Za-z]+[):]\ )
    | (?P<placeholder>(?i:null|n/a|tbd|todo)$) | (?P<passage>.*\n|.{300}) | (?P<options>.*[|;])
    | (?P<prose>.*[^\W\d]{3}\ [^\W\d]{3}) | (?P<value>)"""


def markup_in(text: str, patterns: list[str]) -> set[str]:
    return {mark for pattern in patterns for mark in re.findall(pattern, text)}


def shape_of(value: Any) -> str:
    """What kind of value this is, such as "list" or "prose"."""
    return re.match(TEXT_SHAPE, str(value).strip()).lastgroup  # type: ignore[union-attr,return-value]


def calling_turns(output: str, query: str = "") -> str:
    """Every turn of the assistant's that calls a tool, or else its reply."""
    turns = list(map(str.strip, assistants_turns(without_reasoning(output, query))))
    reply = reply_of(output, query)
    if turns == [reply.strip()]:
        return reply
    return "\n".join(filter(any_calls, turns)) or reply
