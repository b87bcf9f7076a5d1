"""What the user asked of a model's search."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from autopyverifier.errors import InputError
from autopyverifier.propose.model._prompts import SMALLEST_CONTEXT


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
        if self.models and not {"refiner"} <= set(self.models) <= {"seed", "critic", "refiner"}:
            raise InputError(
                f"Models are named for {list(self.models)}: name a 'refiner' (--model), and "
                "besides it only a 'seed' or a 'critic'."
            )
        _require_whole("budget", self.budget, 0)
        _require_whole("context_size", self.context_size, SMALLEST_CONTEXT)
        if self.max_tokens is not None:
            _require_whole("max_tokens", self.max_tokens, 1)

    @property
    def is_wanted(self) -> bool:
        return self.ask or bool(self.models)


def _require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or value < least:
        raise InputError(f"{name} is {value!r}: give a whole number from {least} up.")
