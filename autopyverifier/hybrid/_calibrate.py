"""Gather the rows that a judge is calibrated on, and say what the fit shows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._band import Example, helpful_band
from autopyverifier.hybrid._blend import FORMAT, Blend, Calibration
from autopyverifier.hybrid._budget import uncertainty
from autopyverifier.hybrid._opinions import Opinions, with_columns_of
from autopyverifier.hybrid._policy import Pair
from autopyverifier.llm import map_in_order
from autopyverifier.rows import Row, counted, digest, split_as_released, split_rows
from autopyverifier.verifier import Verifier, script_hash

Notify = Callable[[str], None]
Progress = Callable[[int, int], None]

_FEWEST_OF_EACH = 5
_ENOUGH = 50
_ENOUGH_TO_SAVE_CALLS = 100
_RELEASED_SPLIT = {"share": 1 / 3, "by_hash": False}


class TooFewRows(InputError):
    """There is nothing to calibrate on. The judge can still be used as it is."""


def calibrate(
    verifier: Verifier,
    opinions: Opinions,
    rows: Sequence[Row],
    notify: Notify,
    progress: Progress | None = None,
    *,
    save_calls: bool = False,
) -> Calibration:
    """Fit the judge's score, and the code's, to the labels of the uncovered rows.

    With `save_calls`, also learn at which of the code's scores the judge helps.
    """
    with_columns_of(opinions, rows)
    blends, shortage = {}, "There are no rows."
    for task, own_rows in verifier.divide(rows).items():
        part = verifier.tasks[task]
        unseen = _unseen(own_rows, part.card, notify)
        try:
            blends[task] = fit_blend(
                part, opinions, unseen, notify, progress, save_calls=save_calls
            )
        except TooFewRows as error:
            shortage = str(error)
            if task:
                notify(f"Task {task} is not calibrated. {error}")
    if not blends:
        raise TooFewRows(shortage)
    return Calibration(verifier, blends)


def fit_blend(
    verifier: Verifier,
    opinions: Opinions,
    rows: Sequence[Row],
    notify: Notify,
    progress: Progress | None,
    *,
    save_calls: bool,
) -> Blend:
    """The calibration of one script, from rows that it was not fitted on."""
    from autopyverifier.hybrid._fit import fit  # It needs scikit-learn.

    if save_calls and verifier.card and "split" not in verifier.card:
        raise InputError(
            "This script does not say which rows it found unfamiliar, and those must reach the "
            "judge. To save calls, learn it again with `learn --judge`."
        )
    pairs = list(verifier.stream(rows))
    chosen = _to_judge(pairs, _ENOUGH_TO_SAVE_CALLS if save_calls else 0)
    if shortage := _shortage([row for row, _ in chosen]):
        raise TooFewRows(
            f"The verifier leaves {len(chosen):,} of these {len(pairs):,} rows to the judge: "
            f"{shortage}. Label more rows, or use the judge without calibrating it."
        )
    examples, errors = _ask(opinions, chosen, progress)
    failures = None
    if errors:
        failed = counted(len(errors), "row")
        failures = f"The judge gave no score for {failed}. The first is {errors[0]}"
    if shortage := _shortage([example.row for example in examples]):
        raise RunError(f"{failures} That leaves {shortage}.")
    fitted = fit(examples)
    if save_calls:
        fitted["ask_between"] = helpful_band(examples, Blend(fitted))
    warnings = [failures, *_findings(fitted, len(examples))]
    record = {
        "format": FORMAT,
        "script_sha256": script_hash(verifier.script),
        "judge": opinions.identity,
        "judge_source": opinions.source.digest,
        "rows": len(examples),
        "no_score": len(errors),
        **fitted,
        "warnings": list(filter(None, warnings)),
    }
    for warning in record["warnings"]:
        notify(f"Warning: {warning}")
    return Blend(record)


def _to_judge(pairs: Sequence[Pair], fewest: int) -> list[Pair]:
    """The uncovered rows, made up to `fewest` with the least certain of the covered ones."""
    uncovered = [(row, code) for row, code in pairs if not code.covered]
    covered = [(row, code) for row, code in pairs if code.covered]
    covered.sort(key=lambda pair: uncertainty(pair[1]), reverse=True)
    return uncovered + covered[: max(fewest - len(uncovered), 0)]


def _ask(
    opinions: Opinions, pairs: Sequence[Pair], progress: Progress | None
) -> tuple[list[Example], list[str]]:
    """The rows that got a score, and the errors of the others."""
    examples, errors = [], []
    judgements = map_in_order(opinions, (row for row, _ in pairs), opinions.concurrency)
    for (row, code), judgement in zip(pairs, judgements, strict=True):
        if judgement.score is None:
            errors.append(f"{row.where}: {judgement.error}")
        else:
            examples.append(Example(row, code, judgement.score))
        if progress:
            progress(len(examples) + len(errors), len(pairs))
    return examples, errors


def held_out_rows(rows: Sequence[Row], card: Mapping[str, Any]) -> list[Row]:
    """The part of the dev set that `learn` did not fit on."""
    split = card.get("split") or _RELEASED_SPLIT
    divide = split_rows if split["by_hash"] else split_as_released
    return divide(rows, split["share"], card["seed"])[1]


def _unseen(rows: Sequence[Row], card: Mapping[str, Any], notify: Notify) -> Sequence[Row]:
    """The rows of groups that the checks were not fitted on.

    Where the card does not list those, only groups that its split holds out are safe.
    """
    if not card:
        return rows
    if fitted := set((card.get("split") or {}).get("fitted", "").split()):
        unseen = [row for row in rows if digest(row.group)[:8] not in fitted]
    else:
        unseen = held_out_rows(rows, card)
    if len(unseen) < len(rows):
        notify(
            f"Only {len(unseen):,} of these {len(rows):,} rows are used. The verifier may have "
            "been fitted on the others' groups, which would flatter its score."
        )
    return unseen


def _shortage(rows: Sequence[Row]) -> str | None:
    good = sum(row.label == 1 for row in rows)
    bad = len(rows) - good
    if min(good, bad) >= _FEWEST_OF_EACH:
        return None
    return f"{good:,} good and {bad:,} bad, and calibration needs {_FEWEST_OF_EACH} of each"


def _findings(fitted: Mapping[str, Any], rows: int) -> list[str]:
    findings = []
    if fitted["inverted"]:
        findings.append(
            "The judge is inverted: it scores bad outputs above good ones. The calibration turns "
            "its scores round, but `select` does not. Word each criterion so that yes means good."
        )
    if not fitted["adds_something"] and fitted.get("ask_between") != []:
        findings.append(
            "The judge adds nothing to the code's score that these rows can show, so its calls "
            "may be wasted. Try a stronger model, clearer criteria or more rows."
        )
    if rows < _ENOUGH:
        findings.append(f"The fit rests on only {rows} rows. Give it at least {_ENOUGH}.")
    return findings
