"""A card's figures in plain sentences."""

import json
from collections.abc import Mapping
from typing import Any

from autopyverifier.export import Bound, Card, Figures
from autopyverifier.rows._table import some

Figure = Mapping[str, float] | None

_LONGEST = 200_000
"""Characters of one text in a page."""
_TOO_FEW = 20


def score(figure: Figure) -> str:
    """Such as `0.873 (0.841 to 0.902)`."""
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**figure) if figure else "n/a"


def percent(figure: Figure, interval: bool = True) -> str:
    """Such as `7.1% (4.2% to 9.9%)`."""
    form = "{value:.1%} ({low:.1%} to {high:.1%})" if interval else "{value:.1%}"
    return form.format(**figure) if figure else "n/a"


def cut(value: Any, limit: int = _LONGEST) -> str:
    """Text, or exact JSON. Of a long one both ends are kept, since an answer usually comes last."""
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, default=str, indent=1)
    text: str = value.rstrip().replace("\0", "\\0")
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"


def summarise(card: Card) -> list[str]:
    """Two paragraphs: how good the verifier is, and where it can be trusted."""
    return [_quality(card), _trust(card)]


def cautions(card: Card) -> list[str]:
    """What the figures do not show. The gravest comes last."""
    found = []
    if card.labels:
        found.append(_judge_labels(card.labels))
    if card.unchecked:
        found.append(f"No check names these parts of the context: {some(card.unchecked)}.")
    if card.checks and all(check.stand_in for check in card.checks):
        text = "Its checks are stand-ins, which go with the label but do not test the answer."
        if not card.gameable:  # Which gives the same advice.
            text += " For real ones, have a model write them with `learn --model` or `--ask`."
        found.append(text)
    if card.gameable:
        found.append(gameable(card))
    return found


def gameable(card: Card) -> str:
    """The holes, the widest one's example, and what to do about them."""
    holes = sorted(card.gameable or (), key=lambda hole: -hole.rate)
    rates = some(f"{hole.trick} ({hole.rate:.0%})" for hole in holes)
    example = holes[0].example
    output = example.get("output", "") if isinstance(example, Mapping) else example
    shown = cut(" ".join(str(output).split()), 80)
    return (
        f"It is gameable. These wrong outputs still pass: {rates}. For example: "
        f"{shown!r}. Before you train against it, add a judge, or have a model write "
        "better checks with `learn --model` or `--ask`."
    )


def promise(bound: Bound, figures: Figures) -> str:
    """The error bound in a sentence, for a verifier that covers some rows."""
    passes = f"at most {bound.max_pass_error * 100:g}% of covered passes are wrong"
    fails = f"at most {bound.max_fail_error * 100:g}% of covered fails"
    if bound.sure_fail is None and not figures["covered_fail_error"]:
        claim = f"{passes}, and no fails are covered"
    elif bound.sure_pass is None and not figures["covered_pass_error"]:
        claim = f"{fails} are wrong, and no passes are covered"
    else:
        claim = f"{passes}, and {fails}"
    return f"With about {bound.confidence:.0%} confidence, {claim}."


def _quality(card: Card) -> str:
    figures = card.held_out
    if not figures["macro_f1"]:
        return f"It failed on all {figures['rows']:,} held-out rows. Do not rely on it."
    text = (
        f"On {figures['rows']:,} held-out rows its macro-F1 is {score(figures['macro_f1'])}; "
        f"always passing gets {figures['always_pass_macro_f1']:.3f}."
    )
    if figures["false_pass_rate"] and figures["false_fail_rate"]:
        text += (
            f" It passes {percent(figures['false_pass_rate'])} of bad outputs and fails "
            f"{percent(figures['false_fail_rate'])} of good ones."
        )
    else:
        text += " They all have one label, which tests only half of its job."
    if figures["no_verdict"]:
        text += f" {figures['no_verdict']:,} got no verdict, from a failure or a blank field."
    if not card.beats_baseline:
        text += (
            " No check beats the baseline: these rows do not show that it is better than guessing."
        )
    return text


def _trust(card: Card) -> str:
    bound = card.bound
    if bound.sure_pass is None and bound.sure_fail is None:
        return f"It covers no rows, so every verdict is only a best guess. {_advice(card)}"
    good = card.rows.good / card.rows.labelled
    return (
        f"It covers {percent(card.held_out['coverage'], False)} of those rows. "
        f"{promise(bound, card.held_out)} "
        f"That holds for outputs like the labelled ones, of which {good:.0%} were good."
    )


def _advice(card: Card) -> str:
    limit = f"{card.bound.max_error * 100:g}%"
    if card.bound.labels_needed:
        return (
            f"There are too few labels to show an error below {limit}: roughly "
            f"{card.bound.labels_needed:,} may do, if the new ones are of other queries."
        )
    if card.rows.calibration < _TOO_FEW:
        return "So few rows were held out that they show little: label more."
    return (
        f"These rows do not suggest that it errs below {limit} anywhere: "
        "add better checks, or use a judge."
    )


def _judge_labels(labels: Mapping[str, object]) -> str:
    text = "Its labels are a judge's, so right means agreeing with that judge."
    if labels.get("judged"):
        text = f"A judge gave {labels['judged']} of its labels, which a person's label overrules."
    if labels.get("checked"):
        text += (
            f" People overruled it on {labels['wrong']} of the {labels['checked']} random rows "
            "that they checked."
        )
    return text
