"""The flags that name a judge, for every command that takes one."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autopyverifier.cli._console import say
from autopyverifier.cli._judge_flags import make_judge
from autopyverifier.cli._options import option, with_parameters
from autopyverifier.errors import InputError
from autopyverifier.rows import Row

if TYPE_CHECKING:
    from autopyverifier.hybrid import AnyJudge, Opinions
    from autopyverifier.verifier import Verifier

JudgeColumn = Annotated[
    str | None, option("NAME", "Replay a judge's scores, from 0 to 1, from this column.")
]
MaxCalls = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Judge only the least certain rows that N calls can pay for."
    ),
]
_Judge = Annotated[
    str | None, option("MODEL|FILE.py:FUNCTION", "The judge: a model, or a function of yours.")
]
_MODEL_FLAGS = dict(inspect.signature(make_judge).parameters)
del _MODEL_FLAGS["model"]
_SCORING = {"task", "criteria", "granularity", "repeats", "reason", "scorer", "whole_output"}


@dataclass(frozen=True)
class JudgeFlags:
    """What the command line says about the judge."""

    name: str | None
    """A model, or `FILE.py:FUNCTION`."""
    given: Mapping[str, Any]
    """The judge's own flags, where they were changed from their defaults."""
    column: str | None = None
    shared: Mapping[str, Any] = field(default_factory=dict)
    """Values that serve a model if there is one, such as the command's own `--base-url`."""

    @property
    def model(self) -> str | None:
        """The judge's name, if it is a model."""
        if self.name is None:
            return None
        from autopyverifier.hybrid import names_a_file

        return None if names_a_file(self.name) else self.name

    def is_wanted(self, max_calls: int | None = None, extract: str | None = None) -> bool:
        """Whether there is a judge. Flags that would be ignored are refused."""
        if self.name is not None and self.column is not None:
            raise InputError("Give --judge or --judge-column, not both.")
        wanted = self.name is not None or self.column is not None
        idle = set() if self.model else set(self.given)
        if self.name:
            idle.discard("concurrency")
        if extract:
            idle.discard("base_url")
        if max_calls is not None and not wanted:
            idle.add("max_calls")
        if idle:
            flag = min(idle).replace("_", "-").replace("cache", "no-cache")
            raise InputError(f"--{flag} needs a model: add --judge MODEL.")
        return wanted

    def with_defaults(self, **values: Any) -> "JudgeFlags":
        """Other defaults for a model's flags, such as its `timeout`."""
        return replace(self, shared={**self.shared, **values})

    def open(
        self,
        verifier: "Verifier | None" = None,
        *,
        task: str | None = None,
        as_calibrated: bool = True,
    ) -> "Opinions":
        """The judge. A model gets `task`, or the verifier's, unless it has one of its own.

        Without scoring flags, it has the settings that it was calibrated with.
        """
        from autopyverifier.hybrid import open_judge

        if verifier is not None:
            task = task or verifier.card.get("task")
        return open_judge(self._make(verifier, as_calibrated), task)

    @contextmanager
    def opinions(
        self,
        verifier: "Verifier | None" = None,
        rows: Sequence[Row] = (),
        *,
        task: str | None = None,
        as_calibrated: bool = True,
    ) -> Iterator["Opinions"]:
        """`open` and `judging` together. `rows` must have the judge's column, if it is one."""
        from autopyverifier.hybrid import with_columns_of

        opinions = self.open(verifier, task=task, as_calibrated=as_calibrated)
        with_columns_of(opinions, rows)
        with judging(opinions):
            yield opinions

    def _make(self, verifier: "Verifier | None", as_calibrated: bool) -> "AnyJudge":
        from autopyverifier import hybrid

        if self.name is None:
            return hybrid.Recorded(self.column or "")
        arguments = {**self.shared, **self.given}
        if self.model is None:
            concurrency = arguments.get("concurrency", _MODEL_FLAGS["concurrency"].default)
            with redirect_stdout(sys.stderr):
                return hybrid.Called(hybrid.FileFunction(self.name), concurrency=concurrency)
        if verifier and as_calibrated and not arguments.keys() & _SCORING:
            arguments |= hybrid.calibrated_arguments(verifier, self.name)
        elif verifier:
            arguments |= hybrid.default_arguments(verifier)
        return make_judge(model=self.name, **arguments)


@contextmanager
def judging(opinions: "Opinions | None") -> Iterator[None]:
    """Say at the end what the judge cost. What a function prints stays out of the results."""
    from autopyverifier.hybrid import Asked, Called

    try:
        with redirect_stdout(sys.stderr if isinstance(opinions, Called) else sys.stdout):
            yield
    finally:
        if isinstance(opinions, Asked):
            used = opinions.usage
            say(
                f"Judge calls: {used.calls:,}, and {used.cached_replies:,} from the cache. "
                f"Tokens: {used.prompt_tokens:,} in, {used.completion_tokens:,} out."
            )
        elif isinstance(opinions, Called):
            say(f"Judge calls: {opinions.usage.calls:,}.")


def with_judge_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's keyword-only `judge` parameter by the flags that fill it.

    A flag that the command has itself, such as `--base-url`, stays its own and serves both.
    """
    own = dict(inspect.signature(command).parameters)
    added = {name: flag for name, flag in _MODEL_FLAGS.items() if name not in own}
    shared = (own.keys() & _MODEL_FLAGS.keys()) - {"task"}  # `open` is told the task.

    @functools.wraps(command)
    def wrapper(*, judge: str | None, judge_column: str | None, **arguments: Any) -> None:
        given = {}
        for name, flag in added.items():
            value = arguments.pop(name)
            if value not in (flag.default, []):
                given[name] = value
        both = {name: arguments[name] for name in shared if arguments[name] is not None}
        command(**arguments, judge=JudgeFlags(judge, given, judge_column, both))

    name_flag = own["judge"].replace(annotation=_Judge, default=None)
    column_flag = name_flag.replace(name="judge_column", annotation=JudgeColumn)
    parameters = own | {"judge": name_flag, "judge_column": column_flag} | added
    return with_parameters(wrapper, list(parameters.values()))
