"""A verifier before it is written out: some checks, and the rule that joins them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from autopyverifier.export._module import Symbol


@dataclass(frozen=True, eq=False)
class Check:
    """One function in the pool."""

    symbol: Symbol
    description: str
    origin: str
    """`built-in`, `file` or `model`."""
    proposal: str
    is_boolean: bool
    reads_whole: bool = False
    """It is given the whole output, reasoning and tool results included, in place of the reply."""
    stand_in: bool = False
    """It only goes with the label, as length, wording and overlap do."""

    @property
    def name(self) -> str:
        return self.symbol.name


@dataclass(frozen=True)
class Term:
    """Points that move in a straight line as a check's value goes from one end to the other."""

    check: Check
    values: tuple[float, float]
    points: tuple[float, float]
    points_if_none: float


@dataclass(frozen=True)
class Scorecard:
    """The log-odds that an output is good are `base` plus each term's points."""

    terms: tuple[Term, ...]
    base: float

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(dict.fromkeys(term.check for term in self.terms))


@dataclass(frozen=True)
class Step:
    """Give `score` if the check's value is below `threshold` (or, if not `below`, reaches it)."""

    check: Check
    below: bool
    threshold: float
    if_none: bool
    """Whether the step also holds where the check does not apply."""
    score: float


@dataclass(frozen=True)
class DecisionList:
    """The first step that holds gives the score. All-of is the list whose steps all fail."""

    steps: tuple[Step, ...]
    otherwise: float

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(dict.fromkeys(step.check for step in self.steps))


@dataclass(frozen=True)
class Defence:
    """Where its step holds, an output that the rule would pass scores 0."""

    step: Step
    confirmed: bool
    """Whether labels show that such outputs are bad. If they do not, the fail is uncovered."""


@dataclass(frozen=True)
class Rule:
    """Everything that decides `score` and `passed`."""

    join: Scorecard | DecisionList
    pass_at: float
    defences: tuple[Defence, ...] = ()
    seen: Mapping[Check, tuple[float | None, ...]] = field(default_factory=dict, hash=False)
    """The only values of these checks that are vouched for. They run even if the join has no use
    for them."""
    optional: tuple[Check, ...] = ()
    """The checks whose `None` means that they do not apply. From any other it is "can't tell"."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.join.checks

    @property
    def all_checks(self) -> tuple[Check, ...]:
        """The join's checks, then those that only defend or watch."""
        defending = (defence.step.check for defence in self.defences)
        return tuple(dict.fromkeys([*self.checks, *defending, *self.seen]))

    @property
    def kind(self) -> str:
        if isinstance(self.join, Scorecard):
            return "scorecard"
        if not self.join.steps:
            return "constant"
        fails = all(step.score < self.pass_at for step in self.join.steps)
        return "all-of" if fails else "decision list"


@dataclass(frozen=True)
class Thresholds:
    """The scores that the error bound covers. `None` covers nothing on that side."""

    sure_fail: float | None
    sure_pass: float | None
