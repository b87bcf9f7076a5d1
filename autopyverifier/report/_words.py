"""A card's figures in plain sentences."""

from collections.abc import Mapping
from typing import Any

Figure = Mapping[str, float] | None


def score(figure: Figure) -> str:
    """Such as `0.873 (0.841 to 0.902)`."""
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**figure) if figure else "n/a"


def percent(figure: Figure, interval: bool = True) -> str:
    """Such as `7.1% (4.2% to 9.9%)`."""
    form = "{value:.1%} ({low:.1%} to {high:.1%})" if interval else "{value:.1%}"
    return form.format(**figure) if figure else "n/a"


def summarise(card: Mapping[str, Any]) -> list[str]:
    """Two paragraphs: how good the verifier is, and where it can be trusted."""
    return [_quality(card), _trust(card)]


def _quality(card: Mapping[str, Any]) -> str:
    figures = card["held_out"]
    if not figures["macro_f1"]:
        return f"It failed on all {figures['rows']:,} held-out rows. Do not rely on it."
    text = (
        f"On {figures['rows']:,} held-out rows its macro-F1 is {score(figures['macro_f1'])}; "
        f"always passing gets {figures['always_pass_macro_f1']:.3f}. It passes "
        f"{percent(figures['false_pass_rate'], False)} of bad outputs and fails "
        f"{percent(figures['false_fail_rate'], False)} of good ones."
    )
    if figures["no_verdict"]:
        text += f" A check failed on {figures['no_verdict']:,} of the rows, which got no verdict."
    if not card["beats_baseline"]:
        text += (
            " No check beats the baseline: these rows do not show that it is better than guessing."
        )
    return text


def _trust(card: Mapping[str, Any]) -> str:
    bound = card["bound"]
    limit = f"{bound['max_error'] * 100:g}%"
    sides = {"passes": bound["sure_pass"], "fails": bound["sure_fail"]}
    covered = [side for side, threshold in sides.items() if threshold is not None]
    if not covered:
        text = "It covers no rows, so every verdict is only a best guess."
        if bound["labels_needed"]:
            return (
                f"{text} There are too few labels to show an error below {limit}: "
                f"roughly {bound['labels_needed']:,} would do."
            )
        return (
            f"{text} Nothing suggests that it errs below {limit} anywhere: "
            "add better checks, or use a judge."
        )
    rest = (
        "and the same for covered fails"
        if len(covered) == 2
        else f"and no {next(iter(sides.keys() - covered))} are covered"
    )
    good = card["rows"]["good"] / card["rows"]["labelled"]
    return (
        f"It covers {percent(card['held_out']['coverage'], False)} of those rows. With about "
        f"{bound['confidence']:.0%} confidence, at most {limit} of covered {covered[0]} are wrong, "
        f"{rest}. That holds for outputs like the labelled ones, of which {good:.0%} were good."
    )
