"""What the user asked `learn` for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.propose.model import SearchSettings
from autopyverifier.rows import Rubric
from autopyverifier.trust import USUAL_LIMITS, Limits

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    task: str
    checks: tuple[str | PathLike[str], ...] = ()
    builtin: bool = True
    max_checks: int = 6
    limits: Limits = USUAL_LIMITS
    seed: int = 0
    search: SearchSettings = field(default_factory=SearchSettings)
    out: Path | None = None
    force: bool = False
    allow_exec: bool = False
    extract: str | None = None
    attack: bool = True
    """Whether to search against counterexamples."""
    rubric: Rubric | None = None
    """If it is set, the rows are those of single criteria."""
    labelled_by: str | None = None
    """The judge whose verdicts the labels are, if they are."""

    def __post_init__(self) -> None:
        if not isinstance(self.max_checks, int) or not 1 <= self.max_checks <= 50:
            raise InputError(
                f"max_checks is {self.max_checks!r}: give a whole number from 1 to 50."
            )
        if not isinstance(self.seed, int) or self.seed < 0:
            raise InputError(f"seed is {self.seed!r}: give a whole number from 0 up.")
        if not (self.builtin or self.checks or self.search.is_wanted):
            raise InputError(
                "Nothing would write checks: drop --no-builtin, or add --checks, --model or --ask."
            )
        if self.search.ask and self.out is None:
            raise InputError("ask=True needs a folder for the prompt and the reply: give out.")
