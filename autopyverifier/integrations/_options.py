"""The options of a reward, which every framework's module passes on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from autopyverifier.errors import InputError

JUDGE_TIMEOUT = 120.0
Model = TypeVar("Model", bound=BaseModel)


class Options(BaseModel, extra="forbid", frozen=True):
    """`docs/training.md` has the table of these."""

    judge: Any = None
    training: bool = False
    """Inspect passes and fine those caught, and pay nothing for unfinished reasoning."""
    max_judged: float | None = Field(None, gt=0)
    fine: float = Field(1.0, ge=0, allow_inf_nan=False)
    by: str | None = None
    allow_exec: bool = False
    dense: bool = False
    on_judge_error: Literal["guess", "skip", "lowest", "raise"] = "guess"
    judge_timeout: float = Field(JUDGE_TIMEOUT, gt=0, le=86_400)
    spot_check: float = Field(0.0, ge=0, le=1)
    uncovered_file: Path | None = None
    columns: Mapping[str, Any] | None = None

    @property
    def metric_names(self) -> tuple[str, ...]:
        names = ["pass_rate", "coverage", "judge_share", "check_errors", "judge_errors"]
        if self.training:
            names += ["overturned", "decoys_passed"]
        if self.spot_check:
            names += ["spot_checks", "spot_disagreements"]
        return tuple(names)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Read options or a request. The error names the first field that is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{place}: {first['msg']}; got {first['input']!r:.60}. "
            f"The fields are {', '.join(model.model_fields)}."
        ) from None
