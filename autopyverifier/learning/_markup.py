"""Choose how a script recognises a wrapper that the labelled rows never had.

No list can name every wrapper. So each pattern here finds a kind of markup, the script keeps what
the fitting rows showed, and anything else of that kind makes a row unfamiliar.
"""

from collections import Counter
from collections.abc import Sequence

from autopyverifier.toolkit._unfamiliar import markup_in

# Kinds overlap, so that a narrow one still holds where a wide one varies too freely to be used.
# Most patterns start with a plain character, which makes them quick to search for.
_PATTERNS = {
    r"<[|｜][^\s<>]{1,40}>": "<|end|>",
    r"</[^\s<>]{1,40}>": "</notes>",
    r"<[A-Za-z_][\w:.-]{1,40}(?=[^<>\n]{0,80}>)": "<notes>",
    r"\[(?:/\w{1,30}|[A-Z_ ]{3,30})\]": "[NOTES]",
    r"\n\W{0,5}(?i:ai|assistant|human|model|q|question|system|tool|user)\W{0,3}[:\n]": "User:",
    r"\n\W{0,5}(?i:analysis|draft|observation|reason|scratch|think|thought)\w*\W?[:.*\n]": "Draft:",
    r"\n\W{0,5}[A-Za-z][\w ]{1,20}\W{0,2}:": "Notes:",
    r"\n([-=_*#%~@+:<>]{3})": "=====",
    r"\n([^\w\s])": "> A quotation",
    r"^\n.{0,30}\b(?i:(thinking|thoughts?|reasoning))\b.{0,30}[:\n]": "Here are my thoughts:",
    r"^\n[^\w\s]": "{ at the very start",
    r"[@#%~^|:;=<>][@#%~^|:;=<>]": "@@notes@@",
    r"```\w{0,20}": "```notes",
    r"\x22\w{1,30}\x22:": '"notes":',
    r"=(?<=\w=)['\x22]": "notes='",
    r"':": "'notes':",
    r"\\(?:n(?![a-z])|u(?=[0-9a-f]{4}))": "An escaped line end",
    r"&#?\w{2,5};": "&lt;",
    r"[\x00-\x08\x0e-\x1f\u2500-\u27ef\u3008-\u301b\ue000-\uf8ff\ufffd]": "◁notes▷",
    r"[^\x00-\x7f](?<![\w\s\u0300-\u1fff\u2010-\u2027])": "Any other symbol",
}
_COVERAGE_SPENT = 0.01
"""The share of rows like the fitting ones that may be expected to be called unfamiliar."""
_MOST_OF_A_KIND = 30


def choose_markup(
    texts: Sequence[str], groups: Sequence[str]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """The patterns that these texts keep to, each with an example, and all that they find."""
    found = {pattern: [markup_in(text, [pattern]) for text in texts] for pattern in _PATTERNS}
    seen = {pattern: set().union(*marks) for pattern, marks in found.items()}
    novel = {
        pattern: _novel_rows(marks, groups)
        for pattern, marks in found.items()
        if len(seen[pattern]) <= _MOST_OF_A_KIND
    }
    while len(set().union(*novel.values())) > _COVERAGE_SPENT * len(texts):
        del novel[max(novel, key=lambda pattern: len(novel[pattern]))]
    known = set().union(*(seen[pattern] for pattern in novel))
    return {pattern: _PATTERNS[pattern] for pattern in novel}, tuple(sorted(known))


def _novel_rows(marks: Sequence[set[str]], groups: Sequence[str]) -> set[int]:
    """The rows with a mark that at most one other group has.

    New rows have an unseen mark about as often as these have one that no other group has, but that
    count is too noisy to go by alone.
    """
    counts = group_counts(marks, groups)
    return {row for row, own in enumerate(marks) if any(counts[mark] <= 2 for mark in own)}


def group_counts(marks: Sequence[set[str]], groups: Sequence[str]) -> Counter[str]:
    """How many groups have each mark."""
    pairs = {(mark, group) for own, group in zip(marks, groups, strict=True) for mark in own}
    return Counter(mark for mark, _ in pairs)
