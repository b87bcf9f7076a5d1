"""Spend a limited number of judge calls where the code is most likely to be wrong."""

import heapq
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from autopyverifier.errors import InputError
from autopyverifier.hybrid._calls import Memory
from autopyverifier.hybrid._opinions import Asked, calls_for
from autopyverifier.hybrid._policy import Case
from autopyverifier.verifier import Verdict


def uncertainty(verdict: Verdict) -> float:
    """The chance that the code's guess is wrong, by its own score. A blind guess is worse."""
    if verdict.score is None:
        return 2.0
    if verdict.doubt == "unread":
        return 1.0
    return 1 - verdict.score if verdict.passed else verdict.score


def within_budget(cases: Iterable[Case], max_calls: int, memory: Memory) -> Iterator[Case]:
    """The same cases, of which only the least certain keep their chance. They wait on disk."""
    if not isinstance(max_calls, int) or max_calls < 0:
        raise InputError(f"max_calls must be a whole number from 0 up; got {max_calls!r}.")
    with tempfile.TemporaryFile() as file:
        for case in cases:
            pickle.dump(case, file)
        chosen = _affordable(file, max_calls, memory)
        place = 0
        for case in _read(file):
            for leaf in case.leaves:
                if leaf.chance and place not in chosen:
                    leaf.chance, leaf.verdict = 0, _as_guess(leaf.code)
                place += 1
            yield case


def _affordable(file: IO[bytes], max_calls: int, memory: Memory) -> set[int]:
    """Only a model's reply shows what a row costs: without logprobs, scores are sampled."""
    opinions = memory.opinions
    wanted = ((place, leaf) for place, leaf in enumerate(_leaves(file)) if leaf.chance)
    ranked = ((-uncertainty(leaf.code), place) for place, leaf in wanted)
    places = [place for _, place in heapq.nsmallest(max_calls // opinions.calls_per_row, ranked)]
    if places and isinstance(opinions, Asked):
        row = next(islice(_leaves(file), places[0], None)).row
        cost = calls_for(memory.ask(memory.key(row), row), opinions)
        del places[max(max_calls // cost, 1) :]
    return set(places)


def _read(file: IO[bytes]) -> Iterator[Case]:
    end = file.seek(0, 2)
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


def _leaves(file: IO[bytes]) -> Iterator[Case]:
    return (leaf for case in _read(file) for leaf in case.leaves)


def _as_guess(verdict: Verdict) -> Verdict:
    if verdict.error:
        return verdict._replace(error=f"{verdict.error} (and no judge call was left for it)")
    return verdict._replace(reason=f"The code's guess, as no judge call was left. {verdict.reason}")
