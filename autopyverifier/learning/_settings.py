"""What the user asked `learn` for."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.verifier import read_text


@dataclass(frozen=True)
class Settings:
    task: str
    checks: tuple[str | PathLike[str], ...]
    builtin: bool
    max_checks: int
    max_error: float
    seed: int

    def __post_init__(self) -> None:
        if not isinstance(self.max_checks, int) or not 1 <= self.max_checks <= 50:
            raise InputError(
                f"max_checks is {self.max_checks!r}: give a whole number from 1 to 50."
            )
        if not 0 < self.max_error < 0.5:
            raise InputError(
                f"max_error is {self.max_error!r}: give a share above 0 and below 0.5, such as 0.1."
            )
        if not isinstance(self.seed, int) or self.seed < 0:
            raise InputError(f"seed is {self.seed!r}: give a whole number from 0 up.")
        if not self.builtin and not self.checks:
            raise InputError("Nothing would write checks: drop --no-builtin, or add --checks.")


def read_task(task: str | PathLike[str]) -> str:
    """The task in words, given as the words or as a file that holds them."""
    text = str(task)
    is_one_word = len(text.split()) == 1 and len(text) < 250
    names_a_file = isinstance(task, PathLike) or (is_one_word and text.endswith((".md", ".txt")))
    try:
        names_a_file = names_a_file or Path(text).is_file()
    except (OSError, ValueError):  # Too long for a file's name.
        names_a_file = False
    return (read_text(Path(text)) if names_a_file else text).strip()
