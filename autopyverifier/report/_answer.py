"""The page's first words: can this verifier be trusted? They are no kinder than any figure."""

from collections.abc import Iterator
from typing import NamedTuple

from autopyverifier.export import Card, Figures
from autopyverifier.report._slices import Slices
from autopyverifier.report._words import percent, promise
from autopyverifier.trust import beats_guessing

_TOO_VAGUE = 2.5
"""Rows whose interval reaches this many times the limit say too little to confirm it."""


class Answer(NamedTuple):
    tone: str
    """`bad`, `care` or `good`, which is their order in the alphabet."""
    headline: str
    detail: str


def answer(
    code: Figures, final: Figures, slices: Slices, card: Card | None, routing: Figures | None
) -> Answer:
    """`final` includes any judge's verdicts. `card` is `None` if no bound holds."""
    if not (code["accuracy"] and final["accuracy"]):
        return Answer("bad", "No. It gave no verdicts.", "The errors are listed below.")
    limit = card.bound.max_error if card else 0
    findings = [*_faults(code, final, card)]
    findings.append(_with_judge(final, routing, limit) if routing else _by_coverage(code, card))
    worst = min(findings, key=lambda finding: finding.tone)
    errors = [part["covered_error"] for parts in slices.values() for part in parts.values()]
    reservations = {
        "it is gameable": card and card.gameable,
        "some rows got no verdict": final["no_verdict"],
        "it errs more on some slices": any(error and error["low"] > limit for error in errors),
    }
    if worst.tone != "bad" and (held := [text for text, holds in reservations.items() if holds]):
        return Answer("care", f"{worst.headline} But {', and '.join(held)}.", worst.detail)
    return worst


def _faults(code: Figures, final: Figures, card: Card | None) -> Iterator[Answer]:
    if not (final["false_pass_rate"] and final["false_fail_rate"]):
        detail = "They all have one label, which tests only half of its job."
        yield Answer("care", "These rows cannot tell.", detail)
    elif not beats_guessing(final):
        detail = "These rows do not show that it is better than guessing. Add labels or checks."
        yield Answer("bad", "No, not on this evidence.", detail)
    if card is None:
        return
    for verdicts, error, limit in (
        ("passes", code["covered_pass_error"], card.bound.max_pass_error),
        ("fails", code["covered_fail_error"], card.bound.max_fail_error),
    ):
        if not error:
            continue
        found = f"{percent(error)} of covered {verdicts} are wrong. The bound is {limit * 100:g}%."
        if error["low"] > limit:
            advice = "These outputs differ from those that it learned from: learn again with them."
            yield Answer("bad", "No, not on rows like these.", f"{found} {advice}")
        elif error["value"] > limit:
            yield Answer("care", "Perhaps not on these rows.", f"{found} Label more to find out.")
        elif error["high"] > _TOO_VAGUE * limit:
            yield Answer("care", "These rows are too few to tell.", f"{found} Label more.")


def _with_judge(final: Figures, routing: Figures, limit: float) -> Answer:
    code, judge = routing["code"]["accuracy"], routing["judge"]["accuracy"]
    detail = (
        f"The judge saw {routing['hybrid']['judged']:,} rows. Alone, the "
        f"code is right on {percent(code, False)}, and the judge on {percent(judge, False)}."
    )
    headline = f"With the judge, it is right on {percent(final['accuracy'])} of these rows."
    best = max(alone["value"] for alone in (code, judge) if alone)
    errors = filter(None, (final["false_pass_rate"], final["false_fail_rate"]))
    errs_little = all(error["value"] <= limit for error in errors)
    is_sound = errs_little and routing["hybrid"]["accuracy"]["value"] >= best - 0.01
    return Answer("good" if is_sound else "care", headline, detail)


def _by_coverage(code: Figures, card: Card | None) -> Answer:
    coverage = code["coverage"]["value"]
    if card is None or not coverage:
        detail = f"It is right on {percent(code['accuracy'])} of these rows, and covers none."
        if card is None:
            detail += " This script has no error bound: run `autopyverifier certify`."
        elif card.bound.labels_needed:
            detail += f" Roughly {card.bound.labels_needed:,} labels may let it cover some."
        return Answer("care", "Only as a best guess.", detail)
    if coverage == 1:
        return Answer("good", "Yes, on outputs like these.", promise(card.bound, code))
    detail = f"{promise(card.bound, code)} On other rows it only guesses: send those to a judge."
    rows = f"on the {min(max(coverage, 0.01), 0.99):.0%} of rows that it covers."
    if coverage < 0.5:
        return Answer("care", f"Only {rows}", detail)
    return Answer("good", f"Yes, {rows}", detail)
