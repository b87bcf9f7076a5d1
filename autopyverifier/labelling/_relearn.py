"""Learn again from the labels so far, as the last verifier was learned."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from autopyverifier.learning import learn
from autopyverifier.verifier import Mixed, Verifier, load


def relearn(
    labels: Path, task: str, earlier: Verifier | None, notify: Callable[[str], None]
) -> Verifier:
    """The new verifier goes in a folder beside the labels, so the earlier one is left as it is."""
    folder = labels.with_name(f"{labels.stem}-verifier")
    options = _options(earlier) if earlier else {}
    learn(labels, task, out=folder, notify=notify, **options)
    return load(folder, allow_exec=options.get("allow_exec", False))


def _options(earlier: Verifier) -> dict[str, Any]:
    options: dict[str, Any] = {"allow_exec": earlier.allow_exec}
    if isinstance(earlier, Mixed):
        options["by"] = earlier.by
    card = earlier.typed_card
    if card is None:
        return options
    options["seed"] = card.seed
    options["max_pass_error"] = card.bound.max_pass_error
    options["max_fail_error"] = card.bound.max_fail_error
    if earlier.path and any(check.origin in ("file", "model") for check in card.checks):
        options["checks"] = earlier.path  # The script is a file of checks too.
    return options
