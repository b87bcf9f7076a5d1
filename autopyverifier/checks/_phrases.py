"""Checks whose phrase lists are mined from the labels.

Evidence is counted by group. A phrase that ten answers to one query share is that query's topic,
and says nothing about the next query.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from heapq import nlargest
from itertools import chain, pairwise
from statistics import fmean

import numpy as np

from autopyverifier import toolkit
from autopyverifier.checks._survey import RARE, Survey, View, group_of, share, thinned
from autopyverifier.checks._tree import QUERY, Blueprint, Expr, Mined, call
from autopyverifier.rows import Row

_MIN_GROUPS = 3
_MIN_EVIDENCE = 2.5
"""In standard errors above what chance gives."""
_MIN_EVIDENCE_TO_WEIGH = 1.5
_MAX_LISTED = 20
_MAX_WEIGHED = 20
_WEIGHING_STEPS = 90
_SHORTLIST = 500
_WINDOW = 300
"""Of a longer text, this many characters are read. Further on, phrases are about the topic."""
_LONGEST_MINED = 5_000
_MAX_CHARACTERS = 400_000
"""For each place. Past this, only some of the rows are mined."""
_MAX_ROWS = 5_000

_Index = dict[str, set[int]]


def start_of(text: str, length: int) -> str:
    return text[:length]


def end_of(text: str, length: int) -> str:
    return text[-length:]


def phrases(survey: Survey) -> Iterator[Blueprint]:
    """For each place: phrases that mark bad replies, good ones, and a table of weights."""
    views = [view for view in survey.views if view.name in ("", "opening", "last_line")]
    views.append(View("query", QUERY, [row.query for row in survey.rows]))
    for view in views:
        for name, label, text in _windows(view):
            place = _Place(survey, text)
            for word, listed in (("bad", place.bad), ("good", place.good)):
                table = Mined(f"{name}{word}_phrases", listed)
                summary = f"The number of phrases in {label} that go with {word} replies."
                count = call(toolkit.count_phrases, text, table)
                yield Blueprint(table.name, summary, count, stand_in=True)
            weight = call(toolkit.weigh_phrases, text, Mined(f"{name}weights", place.weights))
            summary = f"The score for the wording of {label}."
            yield Blueprint(f"{name}wording", summary, weight, stand_in=True)


def _windows(view: View) -> Iterator[tuple[str, str, Expr[str]]]:
    """The prefix, label and text of the view itself or, where it is often long, of its ends."""
    prefix = view.named("")
    if share(len(text) > _WINDOW for text in view.values) < RARE:
        yield prefix, view.label, view.text
        return
    yield prefix, f"the start of {view.label}", call(start_of, view.text, _WINDOW)
    if share(len(text) > 2 * _WINDOW for text in view.values) >= 0.5:
        yield f"{prefix}ending_", f"the end of {view.label}", call(end_of, view.text, _WINDOW)


class _Place:
    """A text to find phrases in. It remembers each row's phrases between folds."""

    def __init__(self, survey: Survey, text: Expr[str]) -> None:
        self._survey, self._text = survey, text
        size = fmean(len(value or "") + 1 for value in survey.values(text))
        self._most_rows = min(_MAX_ROWS, int(_MAX_CHARACTERS / size))
        self._phrases = cache(_phrases_in)
        self._last: tuple[Sequence[Row], _Index, Sequence[Row]] = (), {}, ()

    def bad(self, rows: Sequence[Row]) -> list[str]:
        return _cover(*self._index(rows), label=0)

    def good(self, rows: Sequence[Row]) -> list[str]:
        return _cover(*self._index(rows), label=1)

    def weights(self, rows: Sequence[Row]) -> dict[str, float]:
        return _weigh_twice(*self._index(rows))

    def _index(self, all_rows: Sequence[Row]) -> tuple[_Index, Sequence[Row]]:
        """An index of the rows that can be afforded, and those rows. The three tables share it."""
        if all_rows is not self._last[0]:
            rows = thinned(all_rows, self._most_rows)
            held = [self._phrases(self._survey.value(self._text, row) or "") for row in rows]
            self._last = all_rows, _index(held, list(map(group_of, rows))), rows
        return self._last[1:]


def _phrases_in(text: str) -> tuple[str, ...]:
    """The different runs of one to three words."""
    found = toolkit.words(text[:_LONGEST_MINED])
    triples = zip(found, found[1:], found[2:], strict=False)
    runs = {*found, *map(" ".join, chain(pairwise(found), triples))}
    return tuple(sys.intern(run) for run in runs if len(run) <= 40)


def _index(held: Sequence[tuple[str, ...]], groups: Sequence[str]) -> _Index:
    """The rows that have each phrase, for phrases found in several groups. Shortest first."""
    by_group: dict[str, set[str]] = {}
    for group, found in zip(groups, held, strict=True):
        by_group.setdefault(group, set()).update(found)
    counts = Counter(chain.from_iterable(by_group.values()))
    common = [phrase for phrase, count in counts.items() if count >= _MIN_GROUPS]
    common.sort(key=lambda phrase: (phrase.count(" "), phrase))
    index: _Index = {phrase: set() for phrase in common}
    for number, found in enumerate(held):
        for phrase in filter(index.__contains__, found):
            index[phrase].add(number)
    return index


def _cover(index: _Index, rows: Sequence[Row], label: int) -> list[str]:
    """Greedily, phrases that each mark rows of one label that the phrases before did not."""
    groups = list(map(group_of, rows))
    left = set(range(len(rows)))
    marked = {number for number in left if rows[number].label == label}
    bar = (1 + len(marked) / max(len(rows), 1)) / 2

    def gain(found: set[int], rate: float) -> float:
        if len(found & marked) < max(_MIN_GROUPS, bar * len(found)):
            return 0.0
        sizes = Counter(groups[i] for i in found)
        hits = math.fsum(1 / sizes[groups[i]] for i in found & marked)
        spread = math.sqrt(len(sizes) * rate * (1 - rate))
        if len(sizes) < _MIN_GROUPS or hits - rate * len(sizes) < _MIN_EVIDENCE * spread:
            return 0.0
        return hits - bar * len(sizes)

    def promise(phrase: str) -> float:
        return len(index[phrase] & marked) - bar * len(index[phrase])

    chosen: list[str] = []
    shortlist = nlargest(_SHORTLIST, index, key=promise)
    while len(chosen) < _MAX_LISTED and left & marked:
        rate = len(left & marked) / len(left)
        gains = {phrase: gain(index[phrase] & left, rate) for phrase in shortlist}
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or gains[best] <= 0:
            break
        chosen.append(best)
        left -= index[best]
    return chosen


def _weigh_twice(index: _Index, rows: Sequence[Row]) -> dict[str, float]:
    """The mean of two tables with no word in common, so that rewording seldom escapes both."""
    first = _weigh(index, rows)
    used = {word for phrase in first for word in phrase.split()}
    others = {phrase: found for phrase, found in index.items() if used.isdisjoint(phrase.split())}
    both = first | _weigh(others, rows)
    return {phrase: round(both[phrase] / 2, 2) for phrase in sorted(both, key=both.__getitem__)}


def _weigh(index: _Index, rows: Sequence[Row]) -> dict[str, float]:
    """A sparse logistic model, grown in small steps while a phrase still has clear evidence."""
    if not index:
        return {}
    listed = list(index)
    columns = np.repeat(np.arange(len(index)), [len(found) for found in index.values()])
    holders = np.concatenate([sorted(found) for found in index.values()])
    _, groups = np.unique(list(map(group_of, rows)), return_inverse=True)
    _, cells, sizes = np.unique(
        columns * len(rows) + groups[holders], return_inverse=True, return_counts=True
    )
    votes = 1 / np.sqrt(sizes[cells])  # Four rows of one group count as two.
    labels = np.array([row.label == 1 for row in rows], dtype=float)
    logits, weights = np.zeros(len(rows)), np.zeros(len(index))
    for _ in range(_WEIGHING_STEPS):
        chance = 1 / (1 + np.exp(-logits))
        spread = chance * (1 - chance)
        shift = (labels - chance).sum() / (spread.sum() + 1)
        logits += shift
        errors = labels - chance - shift * spread
        slope = np.bincount(columns, errors[holders] * votes)
        curve = np.bincount(columns, spread[holders] * votes) + 1
        evidence = np.round(np.abs(slope) / np.sqrt(curve), 6)
        evidence[weights != 0] += 1  # A phrase that is in the table already needs less.
        if np.count_nonzero(weights) == _MAX_WEIGHED:
            evidence[weights == 0] = 0
        best = int(evidence.argmax())
        if evidence[best] < _MIN_EVIDENCE_TO_WEIGH:
            break
        step = 0.5 * slope[best] / curve[best]
        weights[best] += step
        logits[list(index[listed[best]])] += step
    rounded = weights.round(1)
    return {listed[place]: float(rounded[place]) for place in np.flatnonzero(rounded)}
