"""The card: what was learned, from what, and how far it can be trusted."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self, TypeVar

from autopyverifier.rows import Columns

FORMAT = 1

Figures = Mapping[str, Any]
"""What `trust.measure` returns."""

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class RowCounts:
    labelled: int
    good: int
    unlabelled: int
    fitting: int
    calibration: int
    """The held-out rows, which set the thresholds."""


@dataclass(frozen=True)
class Bound:
    """The promise about covered rows."""

    max_error: float
    """The larger of the two limits."""
    max_pass_error: float
    max_fail_error: float
    confidence: float
    sure_fail: float | None
    sure_pass: float | None
    labels_needed: int | None
    """If nothing is covered: roughly how many labels would cover some, where labels can."""


@dataclass(frozen=True)
class RuleCard:
    kind: str
    pass_at: float


@dataclass(frozen=True)
class CheckCard:
    name: str
    description: str
    origin: str
    proposal: str
    stand_in: bool = False
    reads: str = "output"
    """`reply`, or the whole `output`."""
    direction: str | None = None
    """Which results count for an output, such as `higher is better`."""
    decides: float | None = None
    """The share of fitting rows whose verdict another value of it would change."""
    loss: float | None = None
    """The macro-F1 lost on the fitting rows when it is held at the value that does least harm."""
    confirmed: bool | None = None
    """For a defence: whether labels show that the outputs which it fails are bad."""


@dataclass(frozen=True)
class Hole:
    """A kind of wrong output that still passes."""

    trick: str
    rate: float
    example: Any


@dataclass(frozen=True)
class Card:
    """Fields with a default may be absent from a stored card."""

    task: str
    rows: RowCounts
    held_out: Figures
    beats_baseline: bool
    cross_validated_macro_f1: float
    bound: Bound
    rule: RuleCard
    checks: Sequence[CheckCard]
    code_lines: int
    needs: Sequence[str]
    columns: Columns
    seed: int
    script_sha256: str = ""
    fingerprint: str | None = None
    """Of the script's code, which comments and layout do not change."""
    defences: Sequence[CheckCard] = ()
    guards: Sequence[CheckCard] = ()
    """Only in the cards of older scripts."""
    gameable: Sequence[Hole] = ()
    audit: Sequence[Mapping[str, Any]] = ()
    unchecked: Sequence[str] = ()
    """What the context holds and no check names."""
    split: Mapping[str, Any] | None = None
    """The share of groups held out, and whether they were chosen by their hash."""
    labels: Mapping[str, Any] | None = None
    """Where a judge gave labels: its name, and its error against any that people gave."""
    models: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tokens: Mapping[str, int] = field(default_factory=dict)
    search: Mapping[str, Any] | None = None
    flagged: Mapping[str, str] = field(default_factory=dict)
    """A model's reasons to doubt a label, by the row's file and line."""
    extracted: Mapping[str, str] = field(default_factory=dict)
    runs_code: bool = False
    takes_json: bool = True
    """Whether any labelled output was JSON. If not, an object that is no message is an error."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Read what `as_dict` wrote, in this version or an earlier one."""
        limit = stored["bound"]["max_error"]
        bound = {"max_pass_error": limit, "max_fail_error": limit, **stored["bound"]}
        columns = {**stored["columns"], "context": tuple(stored["columns"]["context"])}
        parts: dict[str, Any] = {
            "rows": _build(RowCounts, stored["rows"]),
            "bound": _build(Bound, bound),
            "rule": _build(RuleCard, stored["rule"]),
            "columns": _build(Columns, columns),
            "gameable": [_build(Hole, hole) for hole in stored.get("gameable", ())],
        }
        for key in ("checks", "defences", "guards"):
            parts[key] = [_build(CheckCard, check) for check in stored.get(key, ())]
        return _build(cls, {**stored, **parts})

    def as_dict(self) -> dict[str, Any]:
        """What `card.json` holds."""
        present = {key: value for key, value in asdict(self).items() if value is not None}
        plain: dict[str, Any] = json.loads(json.dumps({"format": FORMAT, **present}))
        return plain


def _build(kind: type[_Part], stored: Mapping[str, Any]) -> _Part:
    known = {part.name for part in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in stored.items() if key in known})
