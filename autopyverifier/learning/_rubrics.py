"""What rubrics add to the steps: a rule for each kind of criterion, and the user's exact checks."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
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
    check, threshold, below, doubts = KINDS.get(kind, {otherwise})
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

    def __init__(self, rubric: Rubric, pool: Pool, notify: Callable[[str], None]) -> None:
        self._rubric, self._pool = rubric, pool
        self._kinds = np.array([row.record["kind"] for row in pool.rows])
        self._exact = _take_exact_checks(pool)
        for kind, check in self._exact.items():
            count = (self._kinds == kind).sum()
            notify(f"{check.name} decides {kind!r}, which {count:,} fitting rows have.")

    def add_check(self) -> Column:
        """Put in the pool the one check that knows the kinds. Where it gives None, none does."""
        pool = self._pool
        counted = [c for c in pool.columns if c.check.name == f"check_{BREAKS_CRITERION}"][:1]
        honest = np.full(len(pool.rows), np.nan)
        for column in counted:
            honest = 1 - np.minimum(column.honest, 1)
        rules = {}
        for kind, count in Counter(self._kinds.tolist()).most_common():
            rows = self._kinds == kind
            if count >= _FEWEST_ROWS and (best := self._best_for(rows, honest == pool.labels)):
                rules[kind] = self._entry(best, rows)
                applies = ~np.isnan(pool.column(best.rule.checks[0]).honest[rows])
                honest[rows] = np.where(applies, best.scores[rows] >= best.rule.pass_at, np.nan)
        (entry,) = pool.add([_proposal(rules, counted)])
        column = entry.columns[0]
        column.honest = honest  # As it would be, had each row's fold no say in the choice.
        column.dropped = None  # Even if it knows no kind, it must say so.
        for other in counted:
            other.dropped = f"{column.check.name} holds it"
        return column

    def source(self) -> str:
        """The script's constants."""
        code, names = _gather(list(self._exact.values()))
        exact = "".join(f"    {literal(k)}: {names[check]},\n" for k, check in self._exact.items())
        constants = [
            assignment("RUBRIC", self._rubric.criteria),
            f"PASS_MARK = {self._rubric.pass_mark}  # The share of a rubric that passes a row.",
            f"# Each of these checks decides a kind of criterion alone.\nEXACT = {{\n{exact}}}",
        ]
        return "\n".join([code, *constants])

    def add_to(self, card: Card, certified: Certified) -> Card:
        """The card with its `rubric`. An exact check is tested on the fitting rows too."""
        tested = [row for row in self._pool.rows if row.record["kind"] in self._exact]
        verdicts = [*certified.verdicts, *run_script(certified.script, tested, self._pool.sandbox)]
        exact = {kind: check.name for kind, check in self._exact.items()}
        kinds = by_kind([*certified.rows, *tested], verdicts, exact)
        needs = [field for field in card.needs if field != "criterion"]
        return replace(card, needs=needs, rubric={**asdict(self._rubric), "kinds": kinds})

    def _best_for(self, rows: Flags, counted: Flags) -> Candidate | None:
        """A threshold on one check, if it gets more rows right than were `counted` rightly."""
        pool = self._pool
        needs_built_in = rows.sum() >= _ROWS_FOR_ANY_CHECK and counted[rows].mean() < _GOOD_ENOUGH
        columns = [
            column
            for column in distinct(pool.usable(), rows)
            if (needs_built_in or column.check.origin != "built-in")
            and not column.check.reads_whole
        ]
        if not columns:
            return None
        best = compose(pool, 1, columns, rows)[0]
        right = (best.scores >= best.rule.pass_at) == pool.labels
        is_better = right[rows].sum() > counted[rows].sum() and best.macro_f1 >= _LEAST_F1
        return best if is_better and best.rule.checks else None

    def _entry(self, best: Candidate, rows: Flags) -> tuple[Check, float, bool, list[str]]:
        assert isinstance(best.rule.join, DecisionList)
        (failing,) = best.rule.join.steps
        wrong = (best.scores >= best.rule.pass_at) != self._pool.labels
        doubts = ["often wrong"] if wrong[rows].mean() > max(astuple(self._pool.limits)) else []
        return failing.check, min(failing.threshold, 1e30), not failing.below, doubts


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


def _take_exact_checks(pool: Pool) -> dict[str, Check]:
    """The user's checks whose docstrings say `Decides: CRITERION`, by that criterion's kind."""
    exact: dict[str, Check] = {}
    for column in pool.columns:
        check = column.check
        node = check.symbol.module.defining(check.name)[-1].node
        if check.origin != "file" or not isinstance(node, ast.FunctionDef):
            continue
        for kind in map(kind_of, _DECIDES.findall(ast.get_docstring(node) or "")):
            column.dropped = EXACT
            if exact.setdefault(kind, check).name != check.name:
                raise InputError(
                    f"Both {exact[kind].name} and {check.name} decide {kind!r}: keep one of them."
                )
    return exact


def _proposal(
    rules: Mapping[str, tuple[Check, float, bool, list[str]]], counted: Sequence[Column]
) -> Proposal:
    checks = [*(rule[0] for rule in rules.values()), *(column.check for column in counted)]
    code, names = _gather(checks)
    kinds = "".join(
        f"    {literal(kind)}: ({names[check]}, {literal(tuple(rest))[1:]},\n"
        for kind, (check, *rest) in rules.items()
    )
    otherwise = f"({names[checks[-1]] if counted else None}, 1, True, [])"
    origins = {check.origin for check in checks}
    origin = next(name for name in ("model", "file", "built-in") if name in {*origins, "built-in"})
    return Proposal("kinds", _BY_KIND.format(checks=code, kinds=kinds, otherwise=otherwise), origin)


def _gather(checks: Sequence[Check]) -> tuple[str, dict[Check, str]]:
    """Checks from several files as the helpers of one, and what each is called there."""
    called = {
        check.symbol: f"{check.name.removeprefix('check_')}_{number}"
        for number, check in enumerate(dict.fromkeys(checks), 1)
    }
    helpers = [Symbol(toolkit(), name) for name in ("graded", "kind_of")]
    pieces = link([*helpers, *called], _WRITTEN, called).pieces
    own = [text for part, text in pieces if part.is_import or part.module is not toolkit()]
    return "\n\n".join(own), {check: called[check.symbol] for check in checks}
