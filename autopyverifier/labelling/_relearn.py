"""Learn again from the labels so far, and keep the new verifier only if it is no worse."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from autopyverifier.labelling._files import source_of
from autopyverifier.labelling._picking import Picker
from autopyverifier.learning import learn
from autopyverifier.trust import measure
from autopyverifier.verifier import Verifier, load


class Standing(NamedTuple):
    """What is known of a verifier on the data that is being labelled."""

    coverage: float
    max_error: float
    accuracy: float
    """The low end of its interval, so that a few lucky rows count for little."""

    def is_no_worse(self, other: "Standing") -> bool:
        return self.coverage >= other.coverage and self.accuracy >= other.accuracy

    def __str__(self) -> str:
        bound = f"at most {self.max_error:.0%} of them wrong" if self.coverage else "no error bound"
        return (
            f"covers {self.coverage:.0%} of rows ({bound}), accuracy at least {self.accuracy:.0%}"
        )


def _standing(picker: Picker) -> Standing:
    """The card's claims, as far as the labels that were not picked do not refute them."""
    if picker.verifier is None:
        return Standing(0, 0, 0)
    cards = [card for task in picker.verifier.tasks.values() if (card := task.typed_card)]
    limit = max((card.bound.max_error for card in cards), default=1)
    accuracy = min(((card.held_out["accuracy"] or {}).get("low", 0) for card in cards), default=0)
    coverage = sum(verdict.covered for verdict in picker.verdicts.values()) / len(picker.verdicts)
    lines = picker.book.lines.copy()
    keys = [key for key in picker.verdicts if source_of(lines.get(key)) not in ("", "picked")]
    seen = measure([lines[key] for key in keys], [picker.verdicts[key] for key in keys])
    if right := seen["accuracy"]:
        accuracy = min(accuracy, right["high"]) if cards else right["low"]
    if (wrong := seen["covered_error"]) and wrong["low"] > limit:
        coverage = 0
    return Standing(coverage, limit, accuracy)


def _folder(labels: Path) -> Path:
    """Beside the labels, so that the verifier that was given is left as it is."""
    return labels.with_name(f"{labels.stem}-verifier")


def resume(given: Picker, labels: Path, allow_exec: bool) -> Picker:
    """The verifier that an earlier run learned, unless the one given is better."""
    if not any(_folder(labels).glob("*.json")):
        return given
    learned = Picker(given.book, load(_folder(labels), allow_exec=allow_exec))
    return learned if _standing(learned).is_no_worse(_standing(given)) else given


def relearn(
    current: Picker, labels: Path, task: str, notify: Callable[[str], None]
) -> tuple[Picker, str]:
    """The picker to go on with, and the news."""
    options = _options(current.verifier) if current.verifier else {}
    verifier = learn(labels, task, notify=notify, **options)
    learned, folder = Picker(current.book, verifier), _folder(labels)
    before, after = _standing(current), _standing(learned)
    comparison = f"Before: {before if current.verifier else 'no verifier'}. After: {after}."
    if not after.is_no_worse(before):
        advice = "Label more, or add the earlier one's rows with `--merge`."
        return current, f"Kept the earlier verifier. {comparison} {advice}"
    verifier.save(folder)
    learned.verifier = load(folder, allow_exec=verifier.allow_exec)
    return learned, f"Learned {folder}, which picks the rows from now on. {comparison}"


def _options(earlier: Verifier) -> dict[str, Any]:
    """How it was learned, without the model."""
    options: dict[str, Any] = {"allow_exec": earlier.allow_exec, "by": earlier.by}
    if card := earlier.typed_card:
        options["seed"] = card.seed
        options["max_pass_error"] = card.bound.max_pass_error
        options["max_fail_error"] = card.bound.max_fail_error
        if earlier.path and any(check.origin in ("file", "model") for check in card.checks):
            options["checks"] = earlier.path  # The script is a file of checks too.
    return options
