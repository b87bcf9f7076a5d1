"""Gather the rows that a judge is calibrated on, and say what the fit shows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.hybrid._blend import FORMAT, Blend, Calibration
from autopyverifier.hybrid._budget import uncertainty
from autopyverifier.hybrid._opinions import Opinions, with_columns_of
from autopyverifier.hybrid._policy import Pair
from autopyverifier.llm import map_in_order
from autopyverifier.rows import Row, counted
from autopyverifier.verifier import Verifier, script_hash, unseen_rows

Notify = Callable[[str], None]
Progress = Callable[[int, int], None]

_FEWEST_OF_EACH = 5
_ENOUGH = 50
_ENOUGH_TO_SAVE_CALLS = 100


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
        unseen = unseen_rows(part, own_rows, notify)
        try:
            blends[task] = _fit_blend(
                part, opinions, unseen, notify, progress, save_calls=save_calls
            )
        except TooFewRows as error:
            shortage = str(error)
            if task:
                notify(f"Task {task} is not calibrated. {error}")
    if not blends:
        raise TooFewRows(shortage)
    return Calibration(verifier, blends)


def _fit_blend(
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
    if rubric := verifier.rubric:
        rows = [part for row in rows for part in rubric.split(row) if part.label is not None]
    pairs = list(verifier.stream(rows))
    chosen = _to_judge(pairs, _ENOUGH_TO_SAVE_CALLS if save_calls else 0)
    if shortage := _shortage(chosen):
        raise TooFewRows(
            f"The verifier leaves {len(chosen):,} of these {len(pairs):,} rows to the judge: "
            f"{shortage}. Label more rows, or use the judge without calibrating it."
        )
    judged, scores, errors = [], [], []
    judgements = map_in_order(opinions, (row for row, _ in chosen), opinions.concurrency)
    for (row, code), judgement in zip(chosen, judgements, strict=True):
        if judgement.score is None:
            errors.append(f"{row.where}: {judgement.error}")
        else:
            judged.append((row, code))
            scores.append(judgement.score)
        if progress:
            progress(len(judged) + len(errors), len(chosen))
    failed = counted(len(errors), "row")
    failures = [f"The judge gave no score for {failed}. The first is {each}" for each in errors[:1]]
    if shortage := _shortage(judged):
        raise RunError(f"{failures[0]} That leaves {shortage}.")
    fitted = fit(judged, scores, save_calls=save_calls)
    record = {
        "format": FORMAT,
        "script_sha256": script_hash(verifier.script),
        "judge": opinions.identity,
        "judge_source": opinions.source.digest,
        "rows": len(judged),
        "no_score": len(errors),
        **fitted,
        "warnings": failures + _findings(fitted, len(judged)),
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


def describe_band(band: Sequence[float]) -> str:
    """What a hybrid does with this band, for people."""
    always = "rows that the code cannot read, or finds unfamiliar"
    if not band:
        return f"The judge did not improve on the code, so it is asked only about {always}."
    low, high = band
    return f"The judge is asked about uncovered scores from {low:.2f} to {high:.2f}, and {always}."


def _shortage(pairs: Sequence[Pair]) -> str | None:
    good = sum(row.label == 1 for row, _ in pairs)
    bad = len(pairs) - good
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
