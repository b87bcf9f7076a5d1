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
_POSITIVE = '--positive WORD (from Python, positive="WORD")'


def read_labels(
    cells: Sequence[tuple[str, Any]], positive: Positive, learned: Positive, notify: Notify
) -> tuple[list[int | None], Positive]:
    """A label for each (place, value), and what was taken to mean good, if anything."""
    words = [_word(value) for _, value in cells]
    good = _named(positive, words)
    if absent := [word for word in good if word not in words and not _is_grade(word, good, words)]:
        raise InputError(
            f"No row has the label {absent[0]!r}. The labels are {_tally(words)}. "
            f"Give those that mean good with {_POSITIVE}."
        )
    if not good and any(_still_applies(word, words) for word in _named(learned, words)):
        positive, good = learned, _named(learned, words)
    # Where "no" means good, so does "false".
    meanings = {_KNOWN[word] for word in good or ["1"] if word in _KNOWN}
    labels: list[int | None] = []
    for (where, value), word in zip(cells, words, strict=True):
        if word in good:
            labels.append(1)
        elif word in _MISSING:
            labels.append(None)
        elif _is_score(word) or isinstance(value, list | dict) or not (good or word in _KNOWN):
            raise InputError(f"{where}: {_explain(value, word, words)} Or change --label-column.")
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


def _is_grade(word: str, good: Sequence[str], words: Sequence[str]) -> bool:
    """Of the grades 4 and 5, a small set may hold only one. A word that is absent is a slip."""
    return word.isdigit() and any(other in words for other in good)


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
    return any(word not in _KNOWN and word not in _MISSING for word in words)


def _is_score(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word)) and not word.lstrip("-+").isdigit()


def _explain(value: Any, word: str, words: Sequence[str]) -> str:
    if _is_score(word):
        return f"the label {word} is a score, not 0 or 1. Choose a threshold, and write 1 above it."
    return (
        f"the label {str(value)[:40]!r} is not 0/1, true/false, yes/no, pass/fail or good/bad. "
        f"The column holds {_tally(words)}. Mend it, or say which mean good with {_POSITIVE}."
    )


def _tally(words: Sequence[str]) -> str:
    counts = Counter(word[:40] for word in words if word).most_common()
    return some(f"{word!r} ({count:,})" for word, count in counts) or "none"
