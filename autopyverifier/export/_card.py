"""The card: what was learned, from what, and how far it can be trusted."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from autopyverifier.export._seal import fingerprint, script_hash
from autopyverifier.rows import Columns

FORMAT = 1

Figures = Mapping[str, Any]
"""What `trust.measure` returns."""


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
    """Of the checks and their helpers."""
    needs: Sequence[str]
    columns: Columns
    seed: int
    script_lines: int | None = None
    script_sha256: str = ""
    fingerprint: str | None = None
    """Of the script's code, which comments and layout do not change."""
    defences: Sequence[CheckCard] = ()
    gameable: Sequence[Hole] | None = None
    """`None` if no audit looked for holes."""
    audit: Sequence[Mapping[str, Any]] | None = None
    rubric: Mapping[str, Any] | None = None
    """The criteria that every row shares, the pass mark, and figures for each kind of criterion."""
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
        from pydantic import TypeAdapter

        limit = stored["bound"]["max_error"]
        bound = {"max_pass_error": limit, "max_fail_error": limit, **stored["bound"]}
        return TypeAdapter(cls).validate_python({**stored, "bound": bound})

    def as_dict(self) -> dict[str, Any]:
        """What `card.json` holds."""
        plain = json.loads(json.dumps(asdict(self)))
        present = {key: value for key, value in plain.items() if value is not None}
        return {"format": FORMAT, **present, "gameable": plain["gameable"]}

    def of(self, script: str) -> Self:
        """The card, tied to the finished script."""
        return replace(
            self,
            script_sha256=script_hash(script),
            fingerprint=fingerprint(script),
            script_lines=script.count("\n"),
        )
