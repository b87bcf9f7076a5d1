"""What the user asked `learn` for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.propose.model import SMALLEST_CONTEXT
from autopyverifier.trust import Limits

_USUAL_LIMITS = Limits(passes=0.1, fails=0.1)
_ROLES = ("seed", "critic", "refiner")


@dataclass(frozen=True)
class SearchSettings:
    """Who writes checks, and for how long."""

    models: Mapping[str, str] = field(default_factory=dict)
    """By role. The refiner also takes any role that is not named."""
    ask: bool = False
    budget: int = 5
    base_url: str | None = None
    max_tokens: int | None = None
    context_size: int = 64_000

    def __post_init__(self) -> None:
        if self.ask and self.models:
            raise InputError("--ask takes the place of --model: give one of them.")
        if unknown := sorted(self.models.keys() - _ROLES):
            raise InputError(f"model has the key {unknown[0]!r}: use {', '.join(_ROLES)}.")
        if self.models and "refiner" not in self.models:
            raise InputError("No model is named for the refiner: add --model (the key 'refiner').")
        _require_whole("budget", self.budget, 0)
        _require_whole("context_size", self.context_size, SMALLEST_CONTEXT)
        if self.max_tokens is not None:
            _require_whole("max_tokens", self.max_tokens, 1)

    @property
    def is_wanted(self) -> bool:
        return self.ask or bool(self.models)


@dataclass(frozen=True)
class Settings:
    task: str
    checks: tuple[str | PathLike[str], ...] = ()
    builtin: bool = True
    max_checks: int = 6
    limits: Limits = _USUAL_LIMITS
    seed: int = 0
    search: SearchSettings = field(default_factory=SearchSettings)
    out: Path | None = None
    force: bool = False
    allow_exec: bool = False
    extract: str | None = None
    attack: bool = True
    """Whether to search against counterexamples."""
    report: bool = True
    """Whether to write the files that only people read."""
    labelled_by: str | None = None
    """The judge whose verdicts the labels are, if they are."""

    def __post_init__(self) -> None:
        if not isinstance(self.max_checks, int) or not 1 <= self.max_checks <= 50:
            raise InputError(
                f"max_checks is {self.max_checks!r}: give a whole number from 1 to 50."
            )
        _require_whole("seed", self.seed, 0)
        if not (self.builtin or self.checks or self.search.is_wanted):
            raise InputError(
                "Nothing would write checks: drop --no-builtin, or add --checks, --model or --ask."
            )
        if self.search.ask and self.out is None:
            raise InputError("ask=True needs a folder for the prompt and the reply: give out.")


def _require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or value < least:
        raise InputError(f"{name} is {value!r}: give a whole number from {least} up.")
