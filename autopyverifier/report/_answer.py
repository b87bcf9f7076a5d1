"""The page's first words: can this verifier be trusted?"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from autopyverifier.report._words import percent

_CHANCE = 0.5
_SIDES = {"covered_pass_error": "passes", "covered_fail_error": "fails"}


class Answer(NamedTuple):
    tone: str
    """`good`, `care` or `bad`."""
    headline: str
    detail: str


def answer(figures: Mapping[str, Any], card: Mapping[str, Any]) -> Answer:
    """`card` is empty if no bound holds: the script has no card, or was edited."""
    f1, accuracy = figures["macro_f1"], percent(figures["accuracy"], False)
    if not f1:
        return Answer("bad", "No. It gave no verdicts.", "The errors are listed below.")
    cells = figures["confusion"]
    has_both = cells["true_pass"] + cells["false_fail"] and cells["true_fail"] + cells["false_pass"]
    if has_both and f1["low"] <= max(figures["always_pass_macro_f1"], _CHANCE):
        detail = "These rows do not show that it is better than guessing. Add labels or checks."
        return Answer("bad", "No, not on this evidence.", detail)
    overall = f"Its verdict is right on {accuracy} of the rows that got one."
    if "bound" not in card:
        detail = f"{overall} No error bound holds for this script: `learn` did not write it as is."
        return Answer("care", "Only as a best guess.", detail)
    if not figures["coverage"]["value"]:
        detail = f"{overall} But its error bound covers none of them."
        if needed := card["bound"]["labels_needed"]:
            detail += f" Roughly {needed:,} labels would let it cover some."
        return Answer("care", "Only as a best guess.", detail)
    if not has_both:
        detail = f"{overall} But they all have one label, which tests only half of its job."
        return Answer("care", "These rows cannot tell.", detail)
    return _against_bound(figures, card["bound"]) or _within_bound(figures, card["bound"])


def _against_bound(figures: Mapping[str, Any], bound: Mapping[str, Any]) -> Answer | None:
    limit = bound["max_error"]
    key = max((key for key in _SIDES if figures[key]), key=lambda key: figures[key]["low"])
    if figures[key]["low"] > limit:
        advice = "These outputs differ from those that it learned from: learn again with them."
        return Answer(
            "bad", "No, not on rows like these.", f"{_over(figures, key, limit)} {advice}"
        )
    for key in _SIDES:
        if figures[key] and figures[key]["value"] > limit:
            advice = "That may be chance: label more rows to find out."
            return Answer(
                "care", "Perhaps not on these rows.", f"{_over(figures, key, limit)} {advice}"
            )
    return None


def _over(figures: Mapping[str, Any], key: str, limit: float) -> str:
    return (
        f"{percent(figures[key])} of covered {_SIDES[key]} are wrong, "
        f"against a bound of {limit * 100:g}%."
    )


def _within_bound(figures: Mapping[str, Any], bound: Mapping[str, Any]) -> Answer:
    coverage = figures["coverage"]["value"]
    sides = [
        name
        for name, key in (("passes", "sure_pass"), ("fails", "sure_fail"))
        if bound[key] is not None
    ]
    detail = (
        f"With about {bound['confidence']:.0%} confidence, at most {bound['max_error'] * 100:g}% "
        f"of covered {sides[0]} are wrong"
    )
    detail += ", and the same for covered fails." if sides[1:] else f". It covers only {sides[0]}."
    if coverage == 1:
        return Answer("good", "Yes, on outputs like these.", detail)
    detail += " On the other rows its verdict is a best guess: send those to a judge."
    share = f"{min(max(coverage, 0.01), 0.99):.0%}"
    if coverage < 0.5:
        return Answer("care", f"Only on the {share} of rows that it covers.", detail)
    return Answer("good", f"Yes, on the {share} of rows that it covers.", detail)


def cautions(figures: Mapping[str, Any], card: Mapping[str, Any]) -> list[str]:
    """What a reader must know even if the answer is yes."""
    found = []
    if figures["no_verdict"]:
        found.append(f"{figures['no_verdict']:,} of the rows got no verdict, as a check failed.")
    if failed := [probe["name"] for probe in card.get("audit", ()) if probe["failed"]]:
        found.append(
            f"The audit found weak spots ({', '.join(failed)}). "
            "See them before you train against it."
        )
    return found
