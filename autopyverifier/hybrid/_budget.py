"""Spend a limited number of judge calls where the code is most likely to be wrong."""

import heapq
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid._opinions import Opinions
from autopyverifier.judge import Judgement
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

Pair = tuple[Row, Verdict]
Wanted = Callable[[Row, Verdict], bool]


def doubt(verdict: Verdict) -> float:
    """The chance that the code's guess is wrong, by its own score. Having none is worst."""
    if verdict.score is None:
        return 2.0
    return 1 - verdict.score if verdict.passed else verdict.score


def least_certain(pairs: Iterable[Pair], is_wanted: Wanted, count: int) -> list[int]:
    """The places of at most `count` wanted rows, the most doubtful first."""
    wanted = ((place, code) for place, (row, code) in enumerate(pairs) if is_wanted(row, code))
    chosen = heapq.nlargest(count, wanted, key=lambda item: doubt(item[1]))
    return [place for place, _ in chosen]


def afford(
    pairs: Iterable[Pair], is_wanted: Wanted, opinions: Opinions, max_calls: int
) -> dict[int, Judgement | None]:
    """The places of the rows to judge, each with its judgement if it has been judged already.

    The first is judged here, since only a reply shows whether a row takes more calls than the
    settings say: without logprobs, scores are sampled. `pairs` is read twice.
    """
    if not isinstance(max_calls, int) or max_calls < 0:
        raise InputError(f"max_calls must be a whole number from 0 up; got {max_calls!r}.")
    places = least_certain(pairs, is_wanted, max_calls // opinions.calls_per_row)
    if not places:
        return {}
    row, _ = next(islice(pairs, places[0], None))
    first = opinions(row)
    replies = sum(len(each.repeats) + len(each.reasoning) for each in first.criteria)
    rows = max_calls // max(replies, opinions.calls_per_row)
    return {**dict.fromkeys(places[:rows]), places[0]: first}


def as_guess(verdict: Verdict) -> Verdict:
    """The verdict on an uncovered row that the budget did not reach."""
    if verdict.error:
        return verdict._replace(error=f"{verdict.error} (and no judge call was left for it)")
    return verdict._replace(reason=f"The code's guess, as no judge call was left. {verdict.reason}")


@contextmanager
def spooled(pairs: Iterable[Pair]) -> Iterator[Iterable[Pair]]:
    """Put pairs on disk, to be read several times. The file has no name, and dies with us."""
    if isinstance(pairs, Sequence):
        yield pairs
        return
    with tempfile.TemporaryFile() as file:
        count = 0
        for pair in pairs:
            pickle.dump(pair, file)
            count += 1
        yield _Spool(file, count)


class _Spool:
    def __init__(self, file: IO[Any], count: int) -> None:
        self._file, self._count = file, count

    def __iter__(self) -> Iterator[Pair]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))
