"""Requirements that come as data, such as {"kind": "length", "max_words": 50}."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from autopyverifier.toolkit._text import texts

__all__ = ["broken_rules", "tally"]

Rule = tuple[Mapping[str, Any], str, str, int | str]

COUNTABLE = {
    "characters": r"(?s).",
    "words": r"\w+(?:['’-]\w+)*",
    "sentences": r"[^\d\s.!?][.!?]+[\"”)*]*(?:\s|$)|[。！？]",
    "lines": r"\S.*",
    "paragraphs": r"(?:\A|\n\r?\n)[ \t]*\S",
    "parts between dividers": r"\A|\*{3,}|(?m:^-{3,})",
    "bullets": r"(?m)^[ \t]*(?:[-•]|\*(?!\*))",
    "numbered items": r"(?m)^[ \t]*\d+[.)] ",
    "headings": r"(?m)^#{1,6} ",
    "highlights": r"\*[^*\n]+\*",
    "square brackets": r"\[[^][\n]*\]",
    "angle brackets": r"<[^<>\n]+>",
    "code fences": r"```",
    "links": r"https?://",
    "numbers": r"\d+",
    "commas": r"[,，]",
    "question marks": r"[?？]",
    "exclamation marks": r"[!！]",
    "capital letters": r"[A-Z]",
    "small letters": r"[a-z]",
    "capital words": r"\b[A-Z]+\b",
    "non-ASCII characters": r"[^\x00-\x7f]",
    "enclosing quotes": r'(?s)\A".*"\Z',
    "enclosing braces": r"(?s)\A(?:```\w*\s*)?[{[].*[]}](?:\s*```)?\Z",
}


def tally(text: str, what: str, item: Mapping[str, Any] | None = None) -> int:
    """Count "words", "lines", "bullets" and so on, or test an item: "starts with KEY"."""
    if what in COUNTABLE:
        return len(re.findall(COUNTABLE[what], text.strip()))
    first, second, key = what.split(" ", 2)
    text, wanted = text.strip().lower(), [w.strip().lower() for w in texts((item or {}).get(key))]
    if second == "with":
        return int((text.startswith if first == "starts" else text.endswith)(tuple(wanted)))
    if first == "words":
        return sum(bool(re.search(rf"(?<!\w){re.escape(w)}(?!\w)", text)) for w in wanted)
    return min(map(text.count, wanted), default=0)  # "uses of KEY"


def satisfies(count: int, relation: str, bound: float) -> bool:
    """Whether a comparison such as 3 <= 5 holds."""
    return ("<" if count < bound else ">" if count > bound else "=") in relation


def broken_rules(text: str, items: Any, rules: Iterable[Rule]) -> int | None:
    """How many rules the text breaks. A rule is (items it is for, what to count, relation, bound),
    and its bound is a number or the item's key for one."""
    broken = 0
    for when, what, relation, bound in rules:
        for item in items if isinstance(items, list) else [items]:
            if isinstance(item, dict) and all(item.get(key) == when[key] for key in when):
                limit = item.get(bound) if isinstance(bound, str) else bound
                if isinstance(limit, (int, float)):
                    broken += not satisfies(tally(text, what, item), relation, limit)
    return None if items is None else broken
