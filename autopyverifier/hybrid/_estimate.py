"""The share of outputs that a judge would pass, from the code's scores and a few of its calls."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from os import PathLike
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._hybrid import Hybrid, keeping
from autopyverifier.hybrid._opinions import AnyJudge, Asked, calls_for, with_columns_of
from autopyverifier.hybrid._policy import AtRandom, Batch, Case, Pair
from autopyverifier.hybrid._strata import Figure, Stratum, difference, mean_of, stratify
from autopyverifier.rows import Row, cell, read_rows
from autopyverifier.verifier import Verifier

_log = logging.getLogger("autopyverifier")


class _JudgeAlone(AtRandom):
    """No calibration blends the code's score in: it is the code that is being corrected."""

    def run(self, batch: Batch) -> None:
        super().run(batch)
        for case in batch.cases:
            case.verdict = case.judgement.verdict if case.judgement else case.verdict


def estimate(
    verifier: Verifier | str | PathLike[str],
    rows: Any,
    judge: AnyJudge,
    *,
    max_calls: int = 300,
    slice: str | None = None,
    seed: int = 0,
    notify: Callable[[str], None] = _log.warning,
) -> dict[str, Any]:
    """Estimate the share of `rows` that the judge would pass, with a 95% interval.

    The interval holds however poor the verifier is. A better one makes it narrower.

    Args:
        rows: a file, a list of dicts, a DataFrame or a Dataset. Labels are not read.
        judge: any judge, as for `Hybrid`.
        max_calls: the most calls to the judge.
        slice: a column. Each of its values gets a figure, and each pair their difference.
        seed: the same rows and seed ask about the same rows.

    Returns:
        `pass_rate` (`value`, `low`, `high`), `slices`, `differences`, `rows`, `calls` and
        `no_verdict`. For rubrics, `mean_score` stands beside each `pass_rate`.
    """
    hybrid = Hybrid(verifier, judge).with_policy(_JudgeAlone(1))
    source = with_columns_of(hybrid.opinions, read_rows(rows, learned=hybrid.columns))
    kept = [*hybrid.uses, *filter(None, [slice])]
    pairs = list(hybrid.verifier.stream(keeping(row, kept) for row in source))
    slices = _slices([row for row, _ in pairs], slice)
    calls, price = hybrid.calls(), hybrid.opinions.calls_per_row
    strata = _plan(pairs, slices, max_calls // price, random.Random(seed))
    if isinstance(hybrid.opinions, Asked):
        [trial] = calls.ask([pairs[0][0]])  # A server without logprobs takes more calls a row.
        price = calls_for(trial, hybrid.opinions)
        strata = _plan(pairs, slices, max_calls // price - 1, random.Random(seed))
    whole = [stratum for each in strata.values() for stratum in each]
    places = [place for stratum in whole for place in stratum.drawn]
    cases = dict(zip(places, hybrid.settle([pairs[p] for p in places], calls), strict=True))
    errors = [case.verdict.error for case in cases.values() if case.verdict.error]
    if len(errors) == len(cases):
        raise RunError(f"The judge gave no verdict on any row. The first error: {errors[0]}")
    if errors:
        notify(
            f"The judge gave no verdict on {len(errors)} of {len(cases)} rows, so the intervals "
            f"allow for either verdict there. The first error: {errors[0]}"
        )
    sliced = {name: _figures(each, cases) for name, each in strata.items() if slice}
    differences = [
        {"first": a, "second": b, **{k: difference(sliced[a][k], sliced[b][k]) for k in sliced[a]}}
        for a, b in combinations(sliced, 2)
    ]
    return {
        **_figures(whole, cases),
        "slices": {name: {**sliced[name], "rows": len(slices[name])} for name in sliced},
        "differences": differences,
        "rows": len(pairs),
        "calls": calls.made * price,
        "no_verdict": len(errors),
    }


def _slices(rows: Sequence[Row], column: str | None) -> dict[str, list[int]]:
    """The places of each slice's rows."""
    if not rows:
        raise InputError("There are no rows to estimate a pass rate of.")
    slices = defaultdict(list)
    for place, row in enumerate(rows):
        slices[str(cell(row.record, column) if column else "")].append(place)
    if list(slices) == ["None"]:
        raise InputError(f"There is no column {column!r} to slice by. Check its name.")
    return dict(sorted(slices.items()))


def _plan(
    pairs: Sequence[Pair], slices: Mapping[str, list[int]], budget: int, dice: random.Random
) -> dict[str, list[Stratum]]:
    """Each slice's strata. A rubric's row spends one of the budget on each criterion."""
    scores = [0.5 if code.score is None else code.score for _, code in pairs]
    criteria = [len(code.parts) for _, code in pairs]
    most = max(1, *criteria)  # A row on which the code failed does not show how many it has.
    costs = [count or most for count in criteria]
    count = budget * len(pairs) // sum(costs)
    while count >= min(2 * len(slices), len(pairs)):
        strata: dict[str, list[Stratum]] = {}
        chosen: list[int] = []
        waiting = sorted(slices, key=lambda name: len(slices[name]))
        while waiting:  # Small slices get more than their share, and leave what they cannot use.
            roots = [len(slices[name]) ** 0.5 for name in waiting]
            spare = (count - len(chosen) - 2 * len(waiting)) * roots[0] / sum(roots)
            name = waiting.pop(0)
            members = {place: scores[place] for place in slices[name]}
            strata[name] = stratify(members, 2 + max(int(spare), 0), dice)
            chosen += [place for _, drawn in strata[name] for place in drawn]
        if sum(costs[place] for place in chosen) <= budget:
            return {name: strata[name] for name in slices}
        count -= 1
    raise InputError(
        f"There are too few calls to judge two rows of each of {len(slices):,} slices. "
        "Raise --max-calls (max_calls), or slice by a column with fewer values."
    )


def _figures(strata: Sequence[Stratum], cases: Mapping[int, Case]) -> dict[str, Figure]:
    """Where the judge failed, the value rests on the code, and each end on the worst case."""
    fields = {"pass_rate": "passed"}
    if any(case.parts for case in cases.values()):
        fields["mean_score"] = "score"

    def end(field: str, name: str) -> float:
        values = {}
        for place, case in cases.items():
            guess = {"value": getattr(case.code, field) or 0, "low": 0, "high": 1}[name]
            values[place] = float(guess if case.verdict.error else getattr(case.verdict, field))
        return round(mean_of(strata, values)[name], 6)

    return {
        figure: {name: end(field, name) for name in ("value", "low", "high")}
        for figure, field in fields.items()
    }
