"""What rubrics add to the steps: a rule for each kind of criterion, and the user's exact checks."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, replace

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.checks._requirements import BREAKS_CRITERION
from autopyverifier.errors import InputError
from autopyverifier.export import Card, Check, DecisionList, Scorecard, Step, Symbol, Term, link
from autopyverifier.export._literals import assignment, literal
from autopyverifier.export._module import toolkit
from autopyverifier.learning._certify import Certified
from autopyverifier.learning._confirm import run_script
from autopyverifier.learning._settings import Notify
from autopyverifier.propose import Proposal
from autopyverifier.rows import Labelled, Rubric
from autopyverifier.search import Candidate, Column, Pool, compose
from autopyverifier.search._pool import distinct
from autopyverifier.toolkit._rubrics import kind_of
from autopyverifier.trust import by_kind, macro_f1

EXACT = "it decides its own kinds of criterion"
_DECIDES = re.compile(r"(?m)^\s*Decides:(.+)")
_FEWEST_ROWS = 10
_ROWS_FOR_ANY_CHECK = 40
"""On fewer, one of the many built-in checks would fit by luck."""
_ROWS_TO_GUESS_FROM = 30
_DECISIVE = 30.0  # Points, which no other checks outweigh.
_LEAST_F1 = 0.6
_GOOD_ENOUGH = 0.95
_ORIGINS = ("built-in", "file", "model")
_WRITTEN = ("check_criterion", "KINDS", "RUBRIC", "PASS_MARK", "EXACT")

_BY_KIND = '''
{checks}

# For each kind of criterion: its check, a threshold, whether values below it meet the criterion,
# and why that is only a guess, if it is.
KINDS = {{
{kinds}}}


def check_criterion(query, output, context):
    """The criterion is met."""
    kind = kind_of(context["criterion"])
    check, threshold, below, doubts = KINDS.get(kind, ({counting}, 1, True, []))
    value = check and check(query, output, context)
    if value is None:
        return None
    seen = value if isinstance(value, Finding) else found(value, None, None)
    met = graded(seen, (value < threshold) == below)
    met.unproven = [*doubts, *met.unproven]
    return met
'''


class Kinds:
    """Decides each kind of criterion by the user's exact check, or by the best check in a pool."""

    def __init__(self, rubric: Rubric, pool: Pool, notify: Notify) -> None:
        """The user's checks whose docstrings say `Decides: CRITERION` leave the pool."""
        self._rubric, self._pool = rubric, pool
        self._kinds = [row.record["kind"] for row in pool.rows]
        self._exact: dict[str, Check] = {}
        for column in pool.columns:
            check = column.check
            for kind in _kinds_decided(check):
                column.dropped = EXACT
                if (first := self._exact.setdefault(kind, check).name) != check.name:
                    raise InputError(
                        f"Both {first} and {check.name} decide {kind!r}: keep one of them."
                    )
        for kind, check in self._exact.items():
            count = self._kinds.count(kind)
            notify(f"{check.name} decides {kind!r}, which {count:,} fitting rows have.")

    def add_check(self) -> Column:
        """Put in the pool the one check that knows the kinds. Where it gives None, none does."""
        pool, rules, counting = self._pool, {}, None
        honest = np.full(len(pool.rows), np.nan)
        for column in pool.columns:
            if column.check.name == f"check_{BREAKS_CRITERION}" and not counting:
                counting, honest = column.check, 1 - np.minimum(column.honest, 1)
                column.dropped = "check_criterion holds it"
        for kind in dict.fromkeys(self._kinds):
            rows = np.array([other == kind for other in self._kinds])
            if found := _best_for(pool, rows, (honest == pool.labels)[rows].mean()):
                step, passed = found
                is_poor = (passed != pool.labels)[rows].mean() > max(astuple(pool.limits))
                doubts = ["often wrong"] if is_poor else []
                rules[kind] = step.check, min(step.threshold, 1e30), not step.below, doubts
                honest[rows] = np.where(np.isnan(pool.honest(step.check)), np.nan, passed)[rows]
        column = pool.add([_proposal(rules, counting)])[0].columns[0]
        column.honest = honest  # As it would be, had each row's fold no say in the choice.
        column.dropped = None  # Even if it knows no kind, it must say so.
        return column

    def source(self) -> str:
        """The script's constants."""
        code, names = _gather(self._exact.values())
        exact = "".join(f"    {literal(k)}: {names[check]},\n" for k, check in self._exact.items())
        constants = [
            assignment("RUBRIC", self._rubric.criteria),
            f"PASS_MARK = {self._rubric.pass_mark}  # The share of a rubric that passes a row.",
            f"# Each of these checks decides a kind of criterion alone.\nEXACT = {{\n{exact}}}",
        ]
        return "\n".join([code, *constants])

    def add_to(self, card: Card, certified: Certified) -> Card:
        """The card with its `rubric`. An exact check is tested on the fitting rows too."""
        exact = {kind: check.name for kind, check in self._exact.items()}
        tested = [row for row in self._pool.rows if row.record["kind"] in exact]
        verdicts = [*certified.verdicts, *run_script(certified.script, tested, self._pool.sandbox)]
        kinds = by_kind([*certified.rows, *tested], verdicts, exact)
        needs = [field for field in card.needs if field != "criterion"]
        return replace(card, needs=needs, rubric={**asdict(self._rubric), "kinds": kinds})


def _best_for(pool: Pool, rows: Flags, counted: float) -> tuple[Step, Flags] | None:
    """The step that fails these rows, and its out-of-fold passes, if that beats counting.

    `counted` is the share of the rows that counting gets right.
    """
    if rows.sum() < _FEWEST_ROWS:
        return None
    needs_built_in = rows.sum() >= _ROWS_FOR_ANY_CHECK and counted < _GOOD_ENOUGH
    columns = [
        column
        for column in distinct(pool.usable(), rows)
        if (needs_built_in or column.check.origin != "built-in") and not column.check.reads_whole
    ]
    for best in compose(pool, 1, columns, rows):
        passed = best.scores >= best.rule.pass_at
        is_better = (passed == pool.labels)[rows].mean() > counted and best.macro_f1 >= _LEAST_F1
        match best.rule.join:
            case DecisionList(steps=[step]) if is_better:
                return step, passed
            case DecisionList(steps=[] | [_]):
                break
    return None


def compose_after(
    deciding: Column, pool: Pool, max_checks: int, columns: Sequence[Column]
) -> list[Candidate]:
    """The rule that follows this check, and guesses by the others only where it gives None."""
    check, unread = deciding.check, np.isnan(deciding.honest)
    if deciding.dropped:  # It is unstable or slow.
        return compose(pool, max_checks, [])
    if unread.sum() >= _ROWS_TO_GUESS_FROM:
        guess = compose(pool, max_checks, distinct(columns, unread), unread)[0]
    else:
        guess = compose(pool, max_checks, [])[0]
    join = guess.rule.join
    if isinstance(join, Scorecard):
        term = Term(check, (0, 1), (-_DECISIVE, _DECISIVE), 0)
        join = replace(join, terms=(term, *join.terms))
    else:
        steps = Step(check, True, 0.5, False, 0.01), Step(check, False, 0.5, False, 0.99)
        join = replace(join, steps=(*steps, *join.steps))
    rule = replace(guess.rule, join=join, optional=guess.rule.checks)
    scores = np.where(unread, guess.scores, deciding.honest)
    f1 = macro_f1(pool.labels, scores >= rule.pass_at)
    return [Candidate(rule, f1, pool.size(rule.checks), f1, scores)]


def by_criterion(labelled: Labelled) -> Labelled:
    """With a rubric, a row for each criterion that has a label. Otherwise the same rows."""
    if labelled.rubric is None:
        return labelled
    parts = [part for row in labelled.rows for part in labelled.rubric.split(row)]
    return replace(labelled, rows=[part for part in parts if part.label is not None])


def _kinds_decided(check: Check) -> list[str]:
    if check.origin != "file":
        return []
    node = check.symbol.module.defining(check.name)[-1].node
    about = ast.get_docstring(node) if isinstance(node, ast.FunctionDef) else None
    return list(map(kind_of, _DECIDES.findall(about or "")))


def _proposal(
    rules: Mapping[str, tuple[Check, float, bool, list[str]]], counting: Check | None
) -> Proposal:
    code, names = _gather(filter(None, [*(rule[0] for rule in rules.values()), counting]))
    kinds = "".join(
        f"    {literal(kind)}: ({names[check]}, {literal(tuple(rest))[1:]},\n"
        for kind, (check, *rest) in rules.items()
    )
    source = _BY_KIND.format(checks=code, kinds=kinds, counting=counting and names[counting])
    origins = [check.origin for check in names]
    return Proposal("kinds", source, max(origins, key=_ORIGINS.index, default="built-in"))


def _gather(checks: Iterable[Check]) -> tuple[str, dict[Check, str]]:
    """Checks from several files as the helpers of one, and what each is called there."""
    checks = dict.fromkeys(checks)
    called = {
        check.symbol: f"{check.name.removeprefix('check_')}_{number}"
        for number, check in enumerate(checks, 1)
    }
    helpers = [Symbol(toolkit(), name) for name in ("graded", "kind_of")]
    pieces = link([*helpers, *called], _WRITTEN, called).pieces
    own = [text for part, text in pieces if part.is_import or part.module is not toolkit()]
    return "\n\n".join(own), {check: called[check.symbol] for check in checks}
