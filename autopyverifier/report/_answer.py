"""The page's first words: can this verifier be trusted?"""

from typing import NamedTuple

from autopyverifier.export import Bound, Card, Figures
from autopyverifier.report._words import cautions, percent, promise
from autopyverifier.trust import beats_guessing

_TOO_VAGUE = 2.5
"""Rows whose interval reaches this many times the limit say too little to confirm it."""


class Answer(NamedTuple):
    tone: str
    """`good`, `care` or `bad`."""
    headline: str
    detail: str


class _Side(NamedTuple):
    verdicts: str
    error: Figures
    limit: float

    def __str__(self) -> str:
        return (
            f"{percent(self.error)} of covered {self.verdicts} are wrong, "
            f"against a bound of {self.limit * 100:g}%."
        )


def answer(figures: Figures, card: Card | None) -> Answer:
    """`card` is `None` if no bound holds: the script has no card, or was edited."""
    found = _on_these_rows(figures, card)
    if card and card.gameable and found.tone != "bad":
        return Answer("care", f"{found.headline} But it is gameable.", found.detail)
    return found


def hybrid_answer(figures: Figures, routing: Figures) -> Answer:
    """For the verdicts of code and judge together, which no bound covers as a whole."""
    if not figures["accuracy"]:
        return _NO_VERDICTS
    alone = {name: routing[name]["accuracy"] for name in ("code", "judge")}
    best = max(figure["value"] for figure in alone.values() if figure)
    detail = (
        f"The judge saw {routing['hybrid']['judged']:,} of the {figures['rows']:,} rows. Alone, "
        f"the code is right on {percent(alone['code'], False)}, and the judge on "
        f"{percent(alone['judge'], False)}."
    )
    headline = f"With the judge, it is right on {percent(figures['accuracy'])} of these rows."
    is_sound = beats_guessing(figures) and figures["accuracy"]["value"] >= best - 0.01
    return Answer("good" if is_sound else "care", headline, detail)


def warnings(figures: Figures, card: Card | None) -> list[str]:
    """What a reader must know even if the answer is yes. The gravest comes first."""
    found = cautions(card)[::-1] if card else []
    if figures["no_verdict"]:
        found.append(f"{figures['no_verdict']:,} of the rows got no verdict, as a check failed.")
    failed = [probe["name"] for probe in card.audit if probe["failed"]] if card else []
    if card and failed and not card.gameable:
        found.append(f"The audit found weak spots: {', '.join(failed)}.")
    return found


_NO_VERDICTS = Answer("bad", "No. It gave no verdicts.", "The errors are listed below.")


def _on_these_rows(figures: Figures, card: Card | None) -> Answer:
    if not figures["macro_f1"]:
        return _NO_VERDICTS
    has_both_labels = figures["false_pass_rate"] and figures["false_fail_rate"]
    if has_both_labels and not beats_guessing(figures):
        detail = "These rows do not show that it is better than guessing. Add labels or checks."
        return Answer("bad", "No, not on this evidence.", detail)
    overall = f"Its verdict is right on {percent(figures['accuracy'])} of the rows that got one."
    if card is None:
        detail = f"{overall} No error bound holds for this script: run `autopyverifier certify`."
        return Answer("care", "Only as a best guess.", detail)
    if not figures["coverage"]["value"]:
        detail = f"{overall} But its error bound covers none of them."
        if needed := card.bound.labels_needed:
            detail += f" Roughly {needed:,} labels may let it cover some."
        return Answer("care", "Only as a best guess.", detail)
    if not has_both_labels:
        detail = f"{overall} But they all have one label, which tests only half of its job."
        return Answer("care", "These rows cannot tell.", detail)
    return _against_bound(figures, card.bound) or _within_bound(figures, card.bound)


def _against_bound(figures: Figures, bound: Bound) -> Answer | None:
    both = [
        _Side("passes", figures["covered_pass_error"], bound.max_pass_error),
        _Side("fails", figures["covered_fail_error"], bound.max_fail_error),
    ]
    sides = [side for side in both if side.error]
    for side in sides:
        if side.error["low"] > side.limit:
            advice = "These outputs differ from those that it learned from: learn again with them."
            return Answer("bad", "No, not on rows like these.", f"{side} {advice}")
    for side in sides:
        if side.error["value"] > side.limit:
            advice = "That may be chance: label more rows to find out."
            return Answer("care", "Perhaps not on these rows.", f"{side} {advice}")
    for side in sides:
        if side.error["high"] > _TOO_VAGUE * side.limit:
            advice = "Label more rows to narrow that range."
            return Answer("care", "These rows are too few to tell.", f"{side} {advice}")
    return None


def _within_bound(figures: Figures, bound: Bound) -> Answer:
    coverage = figures["coverage"]["value"]
    detail = promise(bound)
    if coverage == 1:
        return Answer("good", "Yes, on outputs like these.", detail)
    detail += " On the other rows its verdict is a best guess: send those to a judge."
    share = f"{min(max(coverage, 0.01), 0.99):.0%}"
    if coverage < 0.5:
        return Answer("care", f"Only on the {share} of rows that it covers.", detail)
    return Answer("good", f"Yes, on the {share} of rows that it covers.", detail)
