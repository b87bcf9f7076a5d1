"""What every verifier returns."""

import importlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

Doubt = Literal["unread", "unfamiliar", "unsure", "edited"]


class Verdict(NamedTuple):
    """The decision on one output. A failure is never a score: see `error`."""

    passed: bool | None
    """The best guess, whether or not the row is covered."""
    score: float | None
    """The estimated probability that the output is good. For a rubric, the weighted share met."""
    covered: bool
    """Whether the error bound applies: the code gave this verdict, with no doubt and no error."""
    reason: str
    """For people. Programs use the other fields."""
    source: str = "code"
    """`code` or `judge`."""
    error: str | None = None
    """What went wrong. When it is set, `passed` and `score` are `None`."""
    read: str | None = None
    """The answer that was found in the output."""
    expected: str | None = None
    """What that answer was compared with."""
    doubt: Doubt | None = None
    """Why the code does not vouch for its guess.

    `unread`: a check could not tell. `unfamiliar`: the row is unlike the fitting rows.
    `unsure`: the score is in no certified range. `edited`: the script is not the certified one.
    """
    parts: tuple["Verdict", ...] = ()
    """A verdict for each criterion of a rubric."""
    failed: tuple[str, ...] = ()
    """The description of each check that counted against the row. It holds no values of the row."""

    def __bool__(self) -> bool:
        """True only for a pass. As a plain tuple, `if verdict:` would accept every output."""
        return bool(self.passed)

    def as_dict(self) -> dict[str, Any]:
        """The verdict as a JSON object."""
        parts = [part.as_dict() for part in self.parts]
        return {**self._asdict(), "parts": parts, "failed": list(self.failed)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Verdict":
        """Read what `as_dict` wrote."""
        parts = tuple(map(cls.from_dict, stored.get("parts", ())))
        return cls(**stored)._replace(parts=parts, failed=tuple(stored.get("failed", ())))

    def doubted(self, doubt: Doubt) -> "Verdict":
        """The same guess, with neither it nor any of its parts covered."""
        if self.error:
            return self
        parts = tuple(part.doubted(doubt) for part in self.parts)
        return self._replace(covered=False, doubt=doubt, parts=parts)


class Verdicts(list[Verdict]):
    """A verdict for each of some rows, in order. Those of a pandas DataFrame have its `index`."""

    index: Any

    def __init__(self, verdicts: Iterable[Verdict], rows: Any = None) -> None:
        super().__init__(verdicts)
        if hasattr(rows, "itertuples"):
            self.index = rows.index

    def to_frame(self) -> Any:
        """A pandas DataFrame with a column for each field, which joins the rows' own."""
        pandas = importlib.import_module("pandas")
        return pandas.DataFrame(list(self), vars(self).get("index"), Verdict._fields)


def no_verdict(error: str, source: str = "code") -> Verdict:
    """The verdict on a row that could not be scored."""
    return Verdict(None, None, False, "No verdict.", source, error)


def as_verdict(result: Any) -> Verdict:
    """What a script's `verify` returned. People edit scripts, so it is checked."""
    with suppress(TypeError):
        verdict = Verdict(*result)
        parts = tuple(map(as_verdict, verdict.parts))
        if verdict.error is not None:
            return no_verdict(str(verdict.error))._replace(parts=parts)
        match verdict.passed, verdict.score:
            case bool(), int() | float() as score if 0 <= score <= 1:
                doubt = verdict.doubt or (None if verdict.covered else "unsure")
                verdict = verdict._replace(score=float(score), covered=not doubt, doubt=doubt)
                return verdict._replace(parts=parts, failed=tuple(verdict.failed))
    return no_verdict(f"verify returned {result!r:.80}: return a Verdict with a score from 0 to 1")
