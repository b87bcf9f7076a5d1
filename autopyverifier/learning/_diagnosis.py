"""Say early why `distill` will save few calls, and at the end what it can promise."""

import math

import numpy as np

from autopyverifier._arrays import Indices
from autopyverifier.learning._lessons import Draft
from autopyverifier.learning._paid import Paid
from autopyverifier.rows import counted
from autopyverifier.trust._pool_plan import make_plan, outlook
from autopyverifier.trust._spot_checks import SIDES, Scores, Targets
from autopyverifier.verifier import Verdict

_COSTLY = 0.5  # From this share of the rows judged, the cause is looked for.
_HOPELESS = 0.85
_CHEAP = 0.15  # The share of the other rows that is judged for the promise offered instead.
_ASKED_AGAIN = 8
_GOOD_CODE = 0.9


def diagnose(draft: Draft, paid: Paid, targets: Targets) -> list[str]:
    heard = paid.heard
    if draft.folder is None:
        good, bad = (heard.opinions == 1).sum(), (heard.opinions == 0).sum()
        return [
            f"No verifier could be learned, from {good:,} passes and {bad:,} fails by the judge. "
            "It takes a few of each, on several queries. Only the judge can give verdicts."
        ]
    to_come = make_plan(draft.code, heard, targets).calls
    share = min((heard.asked.sum() + to_come) / len(paid.rows), 1)
    if share < _COSTLY:
        return []

    cost = f"Reaching the targets will take the judge about {share:.0%} of the rows."
    precision, recall = map(_down, outlook(draft.code, heard, _CHEAP))
    offer = (
        f"The best promise for {_CHEAP:.0%} of the other rows is about precision {precision:.2f} "
        f"and recall {recall:.2f}."
    )
    if noise := _judge_noise(draft.code, paid):
        advice = "Ask for that, or steady the judge: more repeats, or clearer criteria."
        return [f"The judge's own noise is the limit: {noise}. {cost} {offer} {advice}"]
    agreement = float(np.mean((draft.code.passed == heard.opinions)[heard.asked]))
    if agreement >= _GOOD_CODE and len(paid.rows) < 4 * heard.asked.sum():
        return [f"The pool is too small for spot checks to save much. {cost}"]
    advice = "Checks from --model or --checks may do better."
    if share >= _HOPELESS:
        return [
            f"Code cannot do this job: the best checks agree with the judge on {agreement:.0%} of "
            f"the rows so far, so learning has stopped. {cost} {offer} {advice}"
        ]
    return [
        f"Code can do only part of this job, or the judge errs steadily. {cost} {offer} {advice}"
    ]


def outcome(paid: Paid, precision: float, recall: float, reached: bool) -> str:
    rows, spent = len(paid.rows), paid.calls + paid.reused
    saved = max(rows * paid.calls_per_row - spent, 0)
    calls = counted(spent, "judge call")
    text = f"{calls} for {counted(rows, 'row')}: {saved:,} saved."
    if paid.reused:
        text += f" An earlier run had paid for {paid.reused:,} of the calls."
    if not reached and paid.budget:
        text += " The targets were not reached, as the judge failed on some rows: run it again."
    elif not reached:
        text += " The targets were not reached, as the calls ran out: allow more, and it goes on."
    precision, recall = _down(precision, 3), _down(recall, 3)
    return (
        f"{text} With 90% confidence, the verdicts have a precision of at least {precision:.3f} "
        f"and a recall of at least {recall:.3f}, against the judge."
    )


def _judge_noise(code: Scores, paid: Paid) -> str | None:
    """Where the code is sure and the judge differs, see if the judge stands by its verdict."""
    disputed = _disputed(code, paid)[:_ASKED_AGAIN]
    if len(disputed) < _ASKED_AGAIN / 2:
        return None
    pairs = [(first, second) for first, second in paid.ask_again(disputed) if not second.error]
    changed = sum(first.passed != second.passed for first, second in pairs)
    unsure = sum(_is_unsure(first) for first, _ in pairs)
    rows = f"of {len(pairs)} rows on which it had overruled the code's surest verdicts"
    if changed >= max(len(pairs) / 3, 2):
        return f"asked again, it changed its mind on {changed} {rows}"
    if unsure > max(len(pairs) * 2 / 3, 2):
        return f"its score was near a half on {unsure} {rows}"
    return None


def _disputed(code: Scores, paid: Paid) -> Indices:
    """The rows that the judge overruled, among the surer half of each side."""
    doubts = code.doubts()
    is_sure = np.zeros(len(doubts), bool)
    for side in SIDES:
        if code.on(side).any():
            is_sure |= code.on(side) & (doubts <= np.median(doubts[code.on(side)]))
    return np.flatnonzero(is_sure & (paid.heard.opinions == ~code.passed))


def _is_unsure(verdict: Verdict) -> bool:
    return abs((verdict.score or 0) - 0.5) < 0.2


def _down(share: float, digits: int = 2) -> float:
    scale: int = 10**digits
    return math.floor(share * scale + 1e-9) / scale
