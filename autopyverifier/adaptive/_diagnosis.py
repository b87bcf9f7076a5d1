"""Say early why `distill` will save few calls, and at the end what it can promise."""

import math

import numpy as np

from autopyverifier.adaptive._pool import HOPELESS, Pool
from autopyverifier.rows import counted

_COSTLY = 0.5  # From this share of the rows judged, the cause is looked for.
_CHEAP = 0.15  # The share of the other rows that is judged for the promise offered instead.
_ASKED_AGAIN = 8
_GOOD_CODE = 0.9


def diagnose(pool: Pool, *, has_verifier: bool) -> str | None:
    sample = pool.sample
    if not has_verifier:
        good, bad = (sample.opinions == 1).sum(), (sample.opinions == 0).sum()
        return (
            f"No verifier could be learned, from {good:,} passes and {bad:,} fails by the judge. "
            "It takes a few of each, on several queries. Only the judge can give verdicts."
        )
    if (share := pool.share_judged()) < _COSTLY:
        return None
    set_aside = max(pool.batch.calls.made - sample.asked.sum(), 0)  # Checks that are paid for.
    precision, recall = pool.plan(_CHEAP * (~sample.asked).sum() + set_aside).outlook()
    cost = f"Reaching the targets will take the judge about {share:.0%} of the rows."
    offer = (
        f"{cost} The best promise for {_CHEAP:.0%} of the other rows is about precision "
        f"{_down(precision):.2f} and recall {_down(recall):.2f}."
    )
    if noise := _judge_noise(pool):
        advice = "Ask for that, or steady the judge: more repeats, or clearer criteria."
        return f"The judge's own noise is the limit: {noise}. {offer} {advice}"
    agreement = 1 - sample.wrong[sample.answered].mean()
    if agreement >= _GOOD_CODE and sample.asked.mean() > 0.25:
        return f"The pool is too small for spot checks to save much. {cost}"
    cause = "Code can do only part of this job, or the judge errs steadily."
    if share >= HOPELESS:
        cause = (
            f"Code cannot do this job: the best checks agree with the judge on {agreement:.0%} of "
            "the rows so far, so learning has stopped."
        )
    return f"{cause} {offer} Checks from --model or --checks may do better."


def outcome(pool: Pool, precision: float, recall: float, reached: bool) -> str:
    paid, rows = pool.paid, len(pool.cases)
    spent = paid.calls + paid.reused
    saved = max(rows * paid.calls_per_row - spent, 0)
    text = f"{counted(spent, 'judge call')} for {counted(rows, 'row')}: {saved:,} saved."
    if paid.reused:
        text += f" An earlier run had paid for {paid.reused:,} of the calls."
    if paid.rechecked:
        text += f" Another {paid.rechecked} showed that the judge has not changed since."
    if not reached and pool.budget:
        text += " The targets were not reached, as the judge failed on some rows: run it again."
    elif not reached:
        text += " The targets were not reached, as the calls ran out: allow more, and it goes on."
    return (
        f"{text} With 90% confidence, the verdicts have a precision of at least "
        f"{_down(precision, 3):.3f} and a recall of at least {_down(recall, 3):.3f}, against the "
        "judge."
    )


def _judge_noise(pool: Pool) -> str | None:
    """Where the code is surest and the judge differs, see if the judge stands by its verdict."""
    doubts = pool.sample.doubts()
    disputed = np.flatnonzero(pool.sample.wrong & (doubts <= np.nanmedian(doubts)))
    cases = [pool.cases[at] for at in pool.affordable(disputed[:_ASKED_AGAIN])]
    if len(cases) < _ASKED_AGAIN / 2:
        return None
    again = [pool.paid(case.row, " again").passed for case in cases]
    changed = sum(new is (not case.verdict) for case, new in zip(cases, again, strict=True))
    unsure = sum(abs((case.verdict.score or 0) - 0.5) < 0.2 for case in cases)
    rows = f"of {len(cases)} rows on which it had overruled the code's surest verdicts"
    if changed >= len(cases) / 3:
        return f"asked again, it changed its mind on {changed} {rows}"
    if unsure > len(cases) * 2 / 3:
        return f"its score was near a half on {unsure} {rows}"
    return None


def _down(share: float, digits: int = 2) -> float:
    scale: int = 10**digits
    return math.floor(share * scale + 1e-9) / scale
