"""Checks whose phrases are mined from the labels.

Evidence is counted by group. A phrase that ten answers to one query share is that query's topic,
and says nothing about the next query.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from statistics import fmean

import numpy as np

from autopyverifier import toolkit
from autopyverifier.checks._survey import RARE, Survey, View, group_of, share, thinned
from autopyverifier.checks._tree import QUERY, Blueprint, Expr, Mined, call
from autopyverifier.rows import Row

_MIN_GROUPS = 3
_MIN_EVIDENCE = 1.5
"""In standard errors above what chance gives."""
_MAX_WEIGHED = 20
_WEIGHING_STEPS = 90
_WINDOW = 300
"""Of a longer text, this many characters are read. Further on, phrases are about the topic."""
_LONGEST_MINED = 5_000
_MAX_CHARACTERS = 400_000
"""For each place. Past this, only some of the rows are mined."""
_MAX_ROWS = 5_000

_Index = dict[str, list[int]]


def start_of(text: str, length: int) -> str:
    return text[:length]


def end_of(text: str, length: int) -> str:
    return text[-length:]


def phrases(survey: Survey) -> Iterator[Blueprint]:
    """A table of weights for each place."""
    views = [view for view in survey.views if view.name in ("", "opening", "last_line")]
    views.append(View("query", QUERY, [row.query for row in survey.rows]))
    for view in views:
        for name, label, text in _windows(view):
            weight = call(
                toolkit.weigh_phrases, text, Mined(f"{name}weights", _miner(survey, text))
            )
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


def _miner(survey: Survey, text: Expr[str]) -> Callable[[Sequence[Row]], dict[str, float]]:
    """It mines as many rows as can be afforded, and remembers their phrases between folds."""
    size = fmean(len(value or "") + 1 for value in survey.values(text))
    phrases_in = cache(_phrases_in)

    def mine(all_rows: Sequence[Row]) -> dict[str, float]:
        rows = thinned(all_rows, min(_MAX_ROWS, int(_MAX_CHARACTERS / size)))
        held = [phrases_in(survey.value(text, row) or "") for row in rows]
        return _weigh_twice(_index(held, list(map(group_of, rows))), rows)

    return mine


def _phrases_in(text: str) -> tuple[str, ...]:
    """The different runs of one to three words."""
    found = toolkit.words(text[:_LONGEST_MINED])
    triples = zip(found, found[1:], found[2:], strict=False)
    runs = {*found, *map(" ".join, chain(pairwise(found), triples))}
    return tuple(sys.intern(run) for run in runs if len(run) <= 40)


def _index(held: Sequence[tuple[str, ...]], groups: Sequence[str]) -> _Index:
    """The rows that have each phrase, for phrases found in several groups. Shortest first."""
    index: _Index = defaultdict(list)
    for number, found in enumerate(held):
        for phrase in found:
            index[phrase].append(number)
    common = [p for p, rows in index.items() if len({groups[n] for n in rows}) >= _MIN_GROUPS]
    return {phrase: index[phrase] for phrase in sorted(common, key=lambda p: (p.count(" "), p))}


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
    columns = np.repeat(np.arange(len(index)), list(map(len, index.values())))
    holders = np.concatenate(list(index.values()))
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
        if evidence[best] < _MIN_EVIDENCE:
            break
        step = 0.5 * slope[best] / curve[best]
        weights[best] += step
        logits[index[listed[best]]] += step
    rounded = weights.round(1)
    return {listed[place]: float(rounded[place]) for place in np.flatnonzero(rounded)}
