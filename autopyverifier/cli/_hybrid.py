"""The flags that give a verifier a judge, shared by `run`, `eval` and `calibrate`."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._judge_flags import make_judge
from autopyverifier.cli._options import with_parameters
from autopyverifier.errors import InputError
from autopyverifier.rows import Row

if TYPE_CHECKING:
    from autopyverifier.hybrid import Opinions
    from autopyverifier.verifier import Verifier

JudgeColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Replay a judge's scores, from 0 to 1, from this column."),
]
MaxCalls = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Judge only the least certain rows that N calls can pay for."
    ),
]
_Model = Annotated[
    str | None, typer.Option(metavar="MODEL", help="A model that judges the uncovered rows.")
]
_FLAGS = {k: p for k, p in inspect.signature(make_judge).parameters.items() if k != "model"}
_SCORING = {"task", "criteria", "granularity", "repeats", "reason", "scorer"}


@dataclass(frozen=True)
class JudgeFlags:
    """`--judge`, and those of the judge's other flags that were changed from their defaults."""

    model: str | None
    given: Mapping[str, Any]

    def is_wanted(
        self, column: str | None = None, max_calls: int | None = None, extract: str | None = None
    ) -> bool:
        """Whether there is a judge. Flags that would be ignored are refused."""
        if self.model is not None and column is not None:
            raise InputError("Give --judge or --judge-column, not both.")
        idle = [] if self.model else [f for f in self.given if not (extract and f == "base_url")]
        if self.model is None and column is None and max_calls is not None:
            idle.append("max_calls")
        if idle:
            flag = "no-cache" if idle[0] == "cache" else idle[0].replace("_", "-")
            raise InputError(f"--{flag} needs a model: add --judge MODEL.")
        return self.model is not None or column is not None

    @contextmanager
    def opinions(
        self,
        verifier: "Verifier",
        column: str | None = None,
        rows: Sequence[Row] = (),
        *,
        as_calibrated: bool = True,
    ) -> Iterator["Opinions"]:
        """The judge. Without scoring flags, a model has the settings it was calibrated with."""
        from autopyverifier.hybrid import Asked, Recorded, calibrated_arguments

        if self.model is None:
            yield Recorded(column or "", rows)
            return
        arguments = dict(self.given)
        if as_calibrated and not arguments.keys() & _SCORING:
            arguments |= calibrated_arguments(verifier, self.model)
        asked = Asked.for_verifier(make_judge(model=self.model, **arguments), verifier)
        try:
            yield asked
        finally:
            used = asked.usage
            say(
                f"Judge calls: {used.calls:,}, and {used.cached_replies:,} from the cache. "
                f"Tokens: {used.prompt_tokens:,} in, {used.completion_tokens:,} out."
            )


def with_judge_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's keyword-only `judge` parameter by the flags that fill it."""

    @functools.wraps(command)
    def wrapper(*, judge: str | None, **arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _FLAGS}
        given = {name: v for name, v in values.items() if v not in (_FLAGS[name].default, [])}
        command(**arguments, judge=JudgeFlags(judge, given))

    signature = inspect.signature(command)
    parameters = [
        p.replace(annotation=_Model, default=None) if p.name == "judge" else p
        for p in signature.parameters.values()
    ]
    return with_parameters(wrapper, [*parameters, *_FLAGS.values()])
