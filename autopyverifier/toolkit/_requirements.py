"""Requirements that come as data, such as {"kind": "length", "max_words": 50}."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from autopyverifier.toolkit._finding import Finding, found, graded
from autopyverifier.toolkit._text import texts

__all__ = ["broken_requirements", "tally"]

Rule = Sequence[Any]
"""The items that it is for, what to count, a relation, and a number or the item's key for one.

A rule that is only a guess ends with the reason why.
"""

COUNTABLE = {
    "characters": r"(?s).",
    "words": r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:['’-]\w+)*",
    "word parts": r"\w+",
    "sentences": r"(?:[^\d\s.!?]|\d\d\d| (?=[!?]))[.!?]+[\"”»)*]*(?:\s|$)|[。！？।؟]",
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
    "non-ASCII characters": r"[^\x00-\x7f]",
    "enclosing quotes": r'(?s)\A".*"\Z',
    "enclosing braces": r"(?s)\A(?:```\w{0,20}\s*)?[{[].*[]}](?:\s{0,20}```)?\Z",
}


def tally(text: str, what: str, item: Mapping[str, Any] | None = None) -> int:
    """Count "words", "bullets", "Greek letters" or "spans << >>", or test "starts with KEY"."""
    text = text.strip()
    if what in COUNTABLE:
        return len(re.findall(COUNTABLE[what], text))
    if what == "capital words":
        return sum(map(str.isupper, re.findall(r"\w+(?:['’-]\w+)*", text)))
    if what == "JSON values":
        return count_json_values(text)
    form, *parts = what.split(" ")
    if form in ("marks", "spans", "parts", "wrappers", "any"):
        return count_marks(text, form, parts)
    if parts == ["letters"]:
        return letter_kinds(text)[form]
    return count_wanted(text, form, texts((item or {}).get(" ".join(parts[1:]))))


def count_json_values(text: str) -> int:
    """1 if the text is JSON, in a fence or not, and otherwise 0."""
    try:
        json.loads(re.sub(r"\A```\w*|```\Z", "", text))
    except (ValueError, RecursionError):
        return 0
    return 1


@lru_cache(maxsize=4)
def letter_kinds(text: str) -> Counter[str]:
    """How many letters are "capital", "small" or "accented", and how many are in each script."""
    kinds: Counter[str] = Counter()
    for letter, count in Counter(text).items():
        if letter.isalpha():
            kinds[unicodedata.name(letter, "Other").split()[0].title()] += count
        if letter.isupper() or letter.islower():
            kinds["capital" if letter.isupper() else "small"] += count
        if re.search("[\u0300-\u036f]", unicodedata.normalize("NFD", letter)):
            kinds["accented"] += count
    return kinds


def count_marks(text: str, form: str, marks: list[str]) -> int:
    """Count "marks ;", "parts ***", "spans [ ]", "wrappers « »" or the words of "any tu toi"."""
    if form == "marks":
        return text.count(marks[0])
    if form == "parts":
        return sum(bool(part.strip()) for part in text.split(marks[0]))
    if form == "any":
        return sum(word in marks for word in re.findall(r"\w+", text.lower()))
    opening, closing = marks
    if form == "wrappers":
        return int(text.startswith(opening) and text[1:].endswith(closing))
    inside = "[^\n" + re.escape(opening + closing) + "]+"
    return len(re.findall(re.escape(opening) + inside + re.escape(closing), text))


def count_wanted(text: str, form: str, phrases: list[str]) -> int:
    """Look for an item's own phrases: "starts with", "ends with", "words from" or "uses of"."""
    text = text.lower()
    wanted = tuple(phrase.strip().lower() for phrase in phrases)
    unwrapped = text.strip('"*“”«» ')
    if form == "starts":
        return int(text.startswith(wanted) or unwrapped.startswith(wanted))
    if form == "ends":
        return int(text.endswith(wanted) or unwrapped.endswith(wanted))
    if form == "words":
        patterns = [rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in wanted]
        return sum(bool(re.search(pattern, text)) for pattern in patterns)
    return min(map(text.count, wanted), default=0)


def satisfies(count: int, relation: str, bound: float) -> bool:
    """Whether a comparison such as 3 <= 5 holds."""
    if count == bound:
        return "=" in relation
    return ("<" if count < bound else ">") in relation


def broken_requirements(text: str, items: Any, rules: Sequence[Rule]) -> float | None:
    """How many of the items the text breaks. None if it breaks none, and one has no rule."""
    listed = items if isinstance(items, list) else [items]
    outcomes = [list(keeps_rules(text, item, rules)) for item in listed]
    findings = [finding for own in outcomes for finding in own]
    if breaches := [finding for finding in findings if not finding]:
        surest = min(breaches, key=lambda finding: len(finding.unproven))
        return graded(surest, sum(not all(own) for own in outcomes))
    if not all(outcomes):
        return None
    return graded(max(findings, key=lambda finding: len(finding.unproven)), 0) if findings else 0


def keeps_rules(text: str, item: Any, rules: Sequence[Rule]) -> Iterator[Finding]:
    """Whether the text keeps each rule that applies to the item."""
    for when, what, relation, bound, *doubts in rules if isinstance(item, dict) else ():
        limit = item.get(bound) if isinstance(bound, str) else bound
        applies = all(item.get(key) == when[key] for key in when)
        if applies and isinstance(limit, (int, float)):
            count = tally(text, what, item)
            finding = found(satisfies(count, relation, limit), count, f"{relation} {limit:g}", what)
            finding.unproven = doubts
            yield finding
