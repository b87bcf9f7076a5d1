"""The step of `learn` that calibrates a judge, and learns where it helps."""

from collections.abc import Sequence
from pathlib import Path

from autopyverifier.hybrid import JUDGE_FILE, Opinions, TooFewRows, calibrate, describe_band
from autopyverifier.learning._settings import Notify
from autopyverifier.rows import Row
from autopyverifier.verifier import Verifier


def add_calibration(
    verifier: Verifier,
    judge: Opinions,
    rows: Sequence[Row],
    out: Path | None,
    notify: Notify,
) -> None:
    """Give a verifier that was just learned from `rows` its `judge.json`."""
    try:
        blend = calibrate(verifier, judge, rows, notify, save_calls=True).blends[""]
    except TooFewRows as error:
        notify(f"The judge was not calibrated. {error}")
        return
    finally:
        verifier.close()
    verifier.add_companion(JUDGE_FILE, blend.as_bytes())
    if out is not None:
        blend.save(out)
    accuracy = blend.record["accuracy"]
    notify(
        f"Calibrated the judge on the {blend.record['rows']:,} least certain held-out rows. Right: "
        f"code {accuracy['code']:.0%}, judge {accuracy['judge']:.0%}, both {accuracy['blend']:.0%}."
    )
    notify(describe_band(blend.record["ask_between"]))
