"""Best of N, with the judge asked only about what the code leaves open."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.hybrid._opinions import Asked, Opinions
from autopyverifier.judge import DEFAULT_PIVOTS, Selection
from autopyverifier.llm import map_in_order
from autopyverifier.rows import Row, make_arguments
from autopyverifier.verifier import Verdict


def candidate_rows(query: Any, candidates: Any, context: Mapping[str, Any] | None) -> list[Row]:
    if isinstance(candidates, str | bytes | Mapping) or not isinstance(candidates, Iterable):
        raise InputError(f"candidates must be a list; got {type(candidates).__name__}.")
    rows = [Row(*make_arguments(query, candidate, context)) for candidate in candidates]
    if not rows:
        raise InputError("There are no candidates to select from.")
    return rows


def select(verdicts: Sequence[Verdict], tournament: Callable[[list[int]], Selection]) -> Selection:
    """Rank covered passes, then uncovered candidates, then covered fails.

    Each part is ordered by the code's score, unless the winner must be an uncovered candidate:
    those then play a tournament.
    """
    scores = [-1.0 if verdict.score is None else verdict.score for verdict in verdicts]
    order = sorted(range(len(verdicts)), key=lambda place: -scores[place])
    covered = [place for place in order if verdicts[place].covered]
    unsure = [place for place in order if not verdicts[place].covered]
    passes = [place for place in covered if verdicts[place].passed]
    fails = [place for place in covered if not verdicts[place].passed]
    if passes or not unsure:
        return Selection((*passes, *unsure, *fails), (None,) * len(verdicts), ())
    played = tournament(unsure)
    ranking = [unsure[place] for place in played.ranking]
    preferences = dict(zip(unsure, played.scores, strict=True))
    return replace(
        played,
        # If the judge ranked nothing, a candidate known to be bad must not win by default.
        ranking=(*ranking, *fails) if ranking else (),
        scores=tuple(map(preferences.get, range(len(verdicts)))),
        comparisons=tuple(
            game._replace(first=unsure[game.first], second=unsure[game.second])
            for game in played.comparisons
        ),
    )


def play(
    opinions: Opinions, rows: Sequence[Row], *, pivots: int | None = DEFAULT_PIVOTS, seed: int = 0
) -> Selection:
    """Have any judge rank one query's candidates. A model compares pairs; others score each."""
    outputs = [row.output for row in rows]
    if isinstance(opinions, Asked):
        query, _, context = rows[0].arguments
        return opinions.judge.select(query, outputs, context, pivots=pivots, seed=seed)
    distinct = {row.output: row for row in rows}
    judgements = map_in_order(opinions, distinct.values(), opinions.concurrency)
    by_output = dict(zip(distinct, judgements, strict=True))
    return by_verdicts([by_output[output].verdict for output in outputs])


def by_verdicts(verdicts: Sequence[Verdict]) -> Selection:
    """Passes before fails, each by its score. A candidate without a verdict is left out."""
    merits = {}
    for place, verdict in enumerate(verdicts):
        if verdict.score is not None:
            merits[place] = (bool(verdict.passed), verdict.score)
    ranking = sorted(merits, key=merits.__getitem__, reverse=True)
    error = next((verdict.error for verdict in verdicts if verdict.error), None)
    return Selection(tuple(ranking), tuple(verdict.score for verdict in verdicts), (), error)
