"""Learn a verifier from a judge's verdicts, and give it a card from a random sample of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.hybrid import Opinions
from autopyverifier.learning._recertify import recertify
from autopyverifier.learning._settings import Settings
from autopyverifier.learning._steps import learn_from
from autopyverifier.rows import Columns, Labelled, Row, check_learnable, read_labelled
from autopyverifier.verifier import Verifier

Notify = Callable[[str], None]

_HELD_OUT = 0.05  # Next to none: `certify_on` replaces what these rows would say.


def judge_name(opinions: Opinions) -> str:
    identity = opinions.identity
    if "column" in identity:
        return f"the column {identity['column']}"
    return str(identity.get("model") or identity.get("function"))


def can_learn_from(rows: Sequence[Row]) -> bool:
    try:
        check_learnable(read_labelled(list(rows)))
    except InputError:
        return False
    return True


def learn_draft(
    rows: Sequence[Row], columns: Columns, settings: Settings, notify: Notify
) -> Verifier:
    """A verifier whose card is not to be shown, since the rows were picked for their scores.

    Raises:
        InputError: there are too few rows, or too few of one label.
    """
    labelled = _labelled(rows, columns)
    check_learnable(labelled)
    settings = replace(settings, held_out=_HELD_OUT, attack=False, report=False)
    verifier, interruption = learn_from(labelled, settings, notify)
    if interruption:
        notify(f"The model stopped writing checks, and the best so far are used: {interruption}")
    return verifier


def certify_on(draft: Verifier, sample: Sequence[Row], folder: Path, notify: Notify) -> None:
    """Write a loaded draft to `folder`, with thresholds and figures from these random rows."""
    labelled = _labelled(sample, draft.columns)
    certified = recertify(draft, labelled, Settings("").limits, notify, are_fresh=True)
    certified.save(folder, force=True)


def _labelled(rows: Sequence[Row], columns: Columns) -> Labelled:
    """The card keeps the user's own columns, so that the verifier reads their files."""
    return replace(read_labelled(list(rows)), columns=columns)
