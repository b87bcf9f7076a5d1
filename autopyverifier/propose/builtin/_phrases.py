"""Checks whose phrase lists are mined from the labels.

Evidence is counted by group. A phrase that ten answers to one query share is that query's topic,
and says nothing about the next query.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from autopyverifier import toolkit
from autopyverifier.propose.builtin._shape import View, group_of, share, thinned
from autopyverifier.propose.builtin._writing import assignment, quoted, write_check
from autopyverifier.rows import Row

_MIN_GROUPS = 3
_MIN_EVIDENCE = 2.5
"""In standard errors above what chance gives."""
_MAX_LISTED = 20
_MAX_WEIGHED = 30
_SHORTLIST = 500
_WINDOW = 1_000
"""Of a longer text, this many characters are read."""
_MAX_CHARACTERS = 400_000
"""For each place. Past this, only some of the rows are mined."""
_MAX_ROWS = 5_000

_Index = dict[str, set[int]]


class _Place(NamedTuple):
    """A text to find phrases in."""

    prefix: str
    label: str
    code: str
    read: Callable[[Row], str]


class PhraseMiner:
    """Writes the same checks from any rows, remembering each text's phrases between folds."""

    def __init__(self, views: Sequence[View], sample: Sequence[Row]) -> None:
        parts = [view for view in views if view.whole or view.name in ("opening", "last_line")]
        places = [*map(_place_of, parts), _Place("query_", "the query", "query", lambda r: r.query)]
        self._places = [part for place in places for part in _windows(place, sample)]
        sizes = [fmean(len(place.read(row)) + 1 for row in sample) for place in self._places]
        self._limits = [min(_MAX_ROWS, int(_MAX_CHARACTERS / size)) for size in sizes]
        self._seen: dict[str, tuple[str, ...]] = {}

    def checks(self, all_rows: Sequence[Row]) -> Iterator[str]:
        """For each place: phrases that mark bad outputs, good ones, and a table of weights."""
        for place, limit in zip(self._places, self._limits, strict=True):
            rows = thinned(all_rows, limit)
            index = self._index(rows, place)
            for label, word in enumerate(("bad", "good")):
                yield write_check(
                    f"{place.prefix}{word}_phrases",
                    f"Number of phrases in {place.label} that go with {word} outputs.",
                    f"return count_phrases({place.code}, phrases)",
                    assignment("phrases", "[]", list(map(quoted, _cover(index, rows, label)))),
                )
            weights = [f"{quoted(phrase)}: {weight}" for phrase, weight in _weigh(index, rows)]
            yield write_check(
                f"{place.prefix}wording",
                f"How far the wording of {place.label} goes with good outputs.",
                f"return weigh_phrases({place.code}, weights)",
                assignment("weights", "{}", weights),
            )

    def _index(self, rows: Sequence[Row], place: _Place) -> _Index:
        """The rows that have each phrase, for phrases found in several groups. Shortest first."""
        held = [self._phrases(place.read(row)) for row in rows]
        counts = Counter(chain.from_iterable(held))
        places: _Index = {phrase: set() for phrase, count in counts.items() if count >= _MIN_GROUPS}
        for number, phrases in enumerate(held):
            for phrase in filter(places.__contains__, phrases):
                places[phrase].add(number)
        groups = list(map(group_of, rows))
        common = [
            phrase
            for phrase, found in places.items()
            if len({groups[i] for i in found}) >= _MIN_GROUPS
        ]
        return {p: places[p] for p in sorted(common, key=lambda p: (p.count(" "), p))}

    def _phrases(self, text: str) -> tuple[str, ...]:
        if text not in self._seen:
            found = toolkit.words(text[: 5 * _WINDOW])
            pairs = pairwise(found)
            triples = zip(found, found[1:], found[2:], strict=False)
            runs = {*found, *map(" ".join, chain(pairs, triples))}
            self._seen[text] = tuple(sys.intern(run) for run in runs if len(run) <= 40)
        return self._seen[text]


def _place_of(view: View) -> _Place:
    return _Place(view.named(""), view.label, view.code, lambda row: view.read(row.output))


def _windows(place: _Place, sample: Sequence[Row]) -> Iterator[_Place]:
    """The place itself or, where texts are often long, its two ends."""
    prefix, label, code, read = place
    if share(len(read(row)) > _WINDOW for row in sample) < 0.05:
        yield place
        return
    start = f"{code}[:{_WINDOW}]"
    yield _Place(prefix, f"the start of {label}", start, lambda row: read(row)[:_WINDOW])
    if share(len(read(row)) > 2 * _WINDOW for row in sample) >= 0.5:
        end = f"{code}[-{_WINDOW}:]"
        yield _Place(f"{prefix}ending_", f"the end of {label}", end, lambda r: read(r)[-_WINDOW:])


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

    chosen: list[str] = []
    promise = {phrase: len(found & marked) - bar * len(found) for phrase, found in index.items()}
    index = {phrase: index[phrase] for phrase in nlargest(_SHORTLIST, index, promise.__getitem__)}
    while len(chosen) < _MAX_LISTED and left & marked:
        rate = len(left & marked) / len(left)
        gains = {phrase: gain(found & left, rate) for phrase, found in index.items()}
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or gains[best] <= 0:
            break
        chosen.append(best)
        left -= index[best]
    return chosen


def _weigh(index: _Index, rows: Sequence[Row]) -> list[tuple[str, float]]:
    """A sparse logistic model, grown in small steps while a phrase still has clear evidence."""
    if not index:
        return []
    phrases = list(index)
    columns = np.repeat(np.arange(len(index)), [len(found) for found in index.values()])
    holders = np.concatenate([sorted(found) for found in index.values()])
    _, groups = np.unique(list(map(group_of, rows)), return_inverse=True)
    _, cells, sizes = np.unique(
        columns * len(rows) + groups[holders], return_inverse=True, return_counts=True
    )
    votes = 1 / sizes[cells]  # Each group has one vote on a phrase.
    labels = np.array([row.label == 1 for row in rows], dtype=float)
    logits, weights = np.zeros(len(rows)), np.zeros(len(index))
    for _ in range(3 * _MAX_WEIGHED):
        chance = 1 / (1 + np.exp(-logits))
        spread = chance * (1 - chance)
        shift = (labels - chance).sum() / (spread.sum() + 1)
        logits += shift
        errors = labels - chance - shift * spread
        slope = np.bincount(columns, errors[holders] * votes)
        curve = np.bincount(columns, spread[holders] * votes) + 1
        evidence = np.round(np.abs(slope) / np.sqrt(curve), 6) + 1.0 * (weights != 0)
        if np.count_nonzero(weights) == _MAX_WEIGHED:
            evidence[weights == 0] = 0
        best = int(evidence.argmax())
        if evidence[best] < _MIN_EVIDENCE - 0.5:
            break
        step = 0.5 * slope[best] / curve[best]
        weights[best] += step
        logits[list(index[phrases[best]])] += step
    rounded = [(phrases[i], round(float(weights[i]), 1)) for i in np.flatnonzero(weights)]
    return sorted((pair for pair in rounded if pair[1]), key=lambda pair: pair[1])
