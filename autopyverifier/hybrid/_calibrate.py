"""Gather the rows that a judge is calibrated on, and say what the fit shows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._blend import FORMAT, Blend
from autopyverifier.hybrid._opinions import Opinions, with_columns_of
from autopyverifier.judge import map_in_order
from autopyverifier.rows import Row, counted, split_rows
from autopyverifier.verifier import Verdict, Verifier, script_hash

_FEWEST_OF_EACH = 5
_ENOUGH = 50
_HELD_OUT = 1 / 3  # As in `learn`. The card's counts confirm that the split is the same.


def calibrate(
    verifier: Verifier,
    opinions: Opinions,
    rows: Sequence[Row],
    notify: Callable[[str], None],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Blend:
    """Fit the judge's score, and the code's, to the labels of the uncovered rows."""
    from autopyverifier.hybrid._fit import Example, fit  # It needs NumPy.

    with_columns_of(opinions, rows)
    pairs = list(verifier.stream(_unseen(rows, verifier.card, notify)))
    uncovered = [(row, code) for row, code in pairs if not code.covered]
    if shortage := _shortage([row for row, _ in uncovered]):
        raise InputError(
            f"The verifier leaves {len(uncovered):,} of these {len(pairs):,} rows to the judge: "
            f"{shortage}. Label more rows, or use the judge without calibrating it."
        )
    examples, errors = [], []
    scorecards = map_in_order(opinions, (row for row, _ in uncovered), opinions.concurrency)
    for (row, code), scorecard in zip(uncovered, scorecards, strict=True):
        if scorecard.score is None:
            errors.append(f"{row.where}: {scorecard.error}")
        else:
            examples.append(Example(row, code, scorecard.score))
        progress(len(examples) + len(errors), len(uncovered))
    failures = (
        errors
        and f"The judge gave no score for {counted(len(errors), 'row')}. The first is {errors[0]}"
    )
    if shortage := _shortage([example.row for example in examples]):
        raise RunError(f"{failures} That leaves {shortage}.")
    fitted = fit(examples)
    warnings = [failures, _flattery(pairs, verifier.card), *_findings(fitted, len(examples))]
    record = {
        "format": FORMAT,
        "script_sha256": script_hash(verifier.script),
        "judge": opinions.identity,
        "rows": len(examples),
        "no_score": len(errors),
        **fitted,
        "warnings": list(filter(None, warnings)),
    }
    for warning in record["warnings"]:
        notify(f"Warning: {warning}")
    return Blend(record)


def _unseen(
    rows: Sequence[Row], card: Mapping[str, Any], notify: Callable[[str], None]
) -> Sequence[Row]:
    """Of the dev set itself, only the part that the checks were not fitted on."""
    counts = card.get("rows", {})
    if (len(rows), _good(rows)) != (counts.get("labelled"), counts.get("good")):
        return rows
    held_out = split_rows(rows, _HELD_OUT, card["seed"])[1]
    if len(held_out) != counts["calibration"]:
        return rows
    notify(
        f"These look like the rows that the verifier was learned from. Only the {len(held_out):,} "
        "that were held out are used, since the others flatter the code's score."
    )
    return held_out


def _good(rows: Sequence[Row]) -> int:
    return sum(row.label == 1 for row in rows)


def _shortage(rows: Sequence[Row]) -> str | None:
    good, bad = _good(rows), len(rows) - _good(rows)
    if min(good, bad) >= _FEWEST_OF_EACH:
        return None
    return f"{good:,} good and {bad:,} bad, and calibration needs {_FEWEST_OF_EACH} of each"


def _flattery(pairs: Sequence[tuple[Row, Verdict]], card: Mapping[str, Any]) -> str | None:
    """A part of the dev set cannot be recognised, but its effect can."""
    expected = card.get("held_out", {}).get("accuracy")
    right = [code.passed == (row.label == 1) for row, code in pairs if code.error is None]
    if not expected or len(right) < _ENOUGH or sum(right) / len(right) <= expected["high"]:
        return None
    return (
        f"The code is right on {sum(right) / len(right):.0%} of these rows, against "
        f"{expected['value']:.0%} on its card. If it was fitted on them, the blend will trust it "
        "too much: calibrate on other rows, or on the whole dev set."
    )


def _findings(fitted: Mapping[str, Any], rows: int) -> list[str]:
    findings = []
    if fitted["inverted"]:
        findings.append(
            "The judge is inverted: it scores bad outputs above good ones. The calibration turns "
            "its scores round, but `select` does not. Word each criterion so that yes means good."
        )
    if not fitted["adds_something"]:
        findings.append(
            "The judge adds nothing to the code's score that these rows can show, so its calls "
            "may be wasted. Try a stronger model, clearer criteria or more rows."
        )
    if rows < _ENOUGH:
        findings.append(f"The fit rests on only {rows} rows. Give it at least {_ENOUGH}.")
    return findings
