"""Read labels as 1 (good), 0 (bad) or None (not labelled)."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.rows._table import Notify, some

Positive = str | Sequence[str] | None

# Inspect writes C or I.
_GOOD = ("1", "true", "t", "yes", "y", "pass", "passed", "correct", "c", "good")
_BAD = ("0", "false", "f", "no", "n", "fail", "failed", "incorrect", "i", "bad")
_KNOWN = dict.fromkeys(_GOOD, 1) | dict.fromkeys(_BAD, 0)
_MISSING = ("", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
_NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d+)(e[-+]?\d+)?%?")


def read_labels(
    cells: Sequence[tuple[str, Any]], positive: Positive, learned: Positive, notify: Notify
) -> tuple[list[int | None], Positive]:
    """A label for each (place, value), and what was taken to mean good, if anything."""
    words = [_word(value) for _, value in cells]
    good = _named(positive, words)

    def error(problem: str) -> InputError:
        return InputError(
            f"{problem}. The column holds {_tally(words)}. Mend it, change --label-column, or say "
            'which labels mean good with --positive WORD (from Python, positive="WORD").'
        )

    absent = [word for word in good if word not in words]
    for word in absent:  # Of the grades 4 and 5, a small set may hold only one.
        if absent == good or not word.isdigit():
            raise error(f"No row has the label {word!r}")
    inherited = _named(learned, words)
    if not good and any(_still_applies(word, words) for word in inherited):
        positive, good = learned, inherited
    # Where "no" means good, so does "false".
    meanings = {_KNOWN[word] for word in good or ["1"] if word in _KNOWN}
    labels: list[int | None] = []
    for (where, value), word in zip(cells, words, strict=True):
        if word in good:
            labels.append(1)
        elif word in _MISSING:
            labels.append(None)
        elif _NUMBER.fullmatch(word) and not word.lstrip("-+").isdigit():
            raise error(f"{where}: the label {word} is a score: write 1 or 0 by a threshold")
        elif isinstance(value, list | dict) or not (good or word in _KNOWN):
            raise error(f"{where}: the label {word[:40]!r} is not 0/1, yes/no or the like")
        else:
            labels.append(int(_KNOWN.get(word) in meanings))
    if good:
        bad = [word for word, label in zip(words, labels, strict=True) if label == 0]
        notify(f"Labels: good is {some(map(repr, good))}. Bad: {_tally(bad)}.")
    return labels, positive


def _named(positive: Positive, words: Sequence[str]) -> list[str]:
    """The labels that `positive` names. Commas part them, unless one label is spelled so."""
    named: list[str] = []
    for entry in positive if isinstance(positive, list | tuple) else [positive]:
        text = "" if entry is None else str(entry).strip().casefold()
        named += [text] if text in words else map(_word, text.split(","))
    return list(filter(None, named))


def _word(value: Any) -> str:
    word = "" if value is None else str(value).strip().casefold()
    if _NUMBER.fullmatch(word) and not word.endswith("%"):
        number = float(word.replace(",", "."))
        return str(int(number)) if number.is_integer() else word
    return word


def _still_applies(positive: str, words: Sequence[str]) -> bool:
    """A verifier learned from good/bad may be measured on rows that are labelled 1/0."""
    if positive in _KNOWN or positive in words or _NUMBER.fullmatch(positive):
        return True
    return not {*_KNOWN, *_MISSING}.issuperset(words)


def _tally(words: Sequence[str]) -> str:
    counts = Counter(word[:40] for word in words if word).most_common()
    return some(f"{word!r} ({count:,})" for word, count in counts) or "none"
