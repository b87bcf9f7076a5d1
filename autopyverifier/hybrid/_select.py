"""Best of N, with the judge asked only about what the code leaves open."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from autopyverifier.judge import Selection
from autopyverifier.verifier import Verdict


def select(verdicts: Sequence[Verdict], tournament: Callable[[list[int]], Selection]) -> Selection:
    """Rank covered passes, then uncovered candidates, then covered fails.

    Each part is ordered by the code's score, unless the winner must be an uncovered candidate:
    those then play a tournament.
    """
    scores = [-1.0 if verdict.score is None else verdict.score for verdict in verdicts]
    order = sorted(range(len(verdicts)), key=lambda index: -scores[index])
    passes = [index for index in order if verdicts[index].covered and verdicts[index].passed]
    fails = [index for index in order if verdicts[index].covered and not verdicts[index].passed]
    unsure = [index for index in order if not verdicts[index].covered]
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
