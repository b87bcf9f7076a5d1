"""Say in words how verifiers and checks did, for the model that will improve them.

Every figure comes from the same verdicts as the errors that are shown.
"""

import ast
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule
from autopyverifier.export._rule_code import decide
from autopyverifier.propose.model import Example
from autopyverifier.search._graph import mistakes, scores_of
from autopyverifier.search._pool import Column, Pool
from autopyverifier.search.refine._trials import Trial
from autopyverifier.trust import macro_f1

_MOST_NAMED_ROWS = 8
_MOST_VALUES = 6
_OLDEST_PYTHON = (3, 9)


class Feedback:
    """Counts the `hidden` rows, and names only the others, by their `numbers`."""

    def __init__(self, pool: Pool, hidden: Flags, numbers: Sequence[int] = ()) -> None:
        self._pool, self._hidden = pool, hidden
        self._numbers = numbers or range(len(pool.rows))
        self._good = pool.labels == 1

    def standing(self, best: Rule, reviewed: Rule) -> str:
        parts = [f"The verifier under review has {self._figures(reviewed)}.", _rule_text(reviewed)]
        if reviewed is not best:
            parts.insert(0, f"The best verifier so far has {self._figures(best)}.")
        parts.append("The labels of the open rows, by each check's value:")
        parts += [self._label_counts(self._pool.column(check)) for check in reviewed.checks]
        return "\n\n".join(parts)

    def attempt(self, trial: Trial) -> str:
        """What a file's checks do by themselves, and when added to its parent's."""
        name = trial.entry.proposal.name
        if trial.alone is None:
            return f"- {name}: unusable. {' '.join(self.fault(trial).split())[:300]}"
        lines = [f"- {name}: alone, it has {self._figures(trial.alone)}."]
        if trial.parent and trial.parent.checks and trial.joined:
            before, after = mistakes(self._pool, trial.parent), mistakes(self._pool, trial.joined)
            broke, fixed = self._count(after & ~before), self._count(before & ~after)
            lines.append(f"  Joined with its parent, it broke {broke}, and fixed {fixed}.")
        for column in trial.entry.columns:
            dropped = f". Dropped: {column.dropped[:200]}" if column.dropped else ""
            lines.append(f"  {self._label_counts(column)}{dropped}")
        return "\n".join(lines)

    def fault(self, trial: Trial) -> str:
        """What must be repaired in a file, or nothing."""
        entry = trial.entry
        if entry.error:
            return entry.error
        faults = [f"{check.name} is too slow: {why}" for check, why in trial.slow.items()]
        for column in entry.columns:
            if column.errors:
                row = min(column.errors, key=lambda row: bool(self._hidden[row]))
                faults.append(
                    f"{_name(column.check)} failed on {len(column.errors)} of {len(self._hidden)} "
                    f"rows, for example with: {column.errors[row][:200]}"
                )
            elif trial.alone is None and len(np.unique(column.values)) == 1:
                faults.append(f"{column.check.name} returned {_value(column, 0)} on every row")
            elif trial.alone is None:
                faults.append(f"{column.check.name} was dropped: {column.dropped}")
        try:
            ast.parse(entry.proposal.source, feature_version=_OLDEST_PYTHON)
        except SyntaxError as error:
            faults.append(f"It must run on Python 3.9: {error.msg} (line {error.lineno})")
        return "\n".join(faults)

    def examples(self, rows: Sequence[int], rules: Mapping[str, Rule]) -> list[Example]:
        """The rows, each with what every named rule made of it."""
        notes = dict.fromkeys(rows, "")
        for name, rule in rules.items():
            scores, wrong = scores_of(self._pool, rule), mistakes(self._pool, rule)
            columns = list(map(self._pool.column, rule.checks))
            for row in rows:
                how = "WRONGLY" if wrong[row] else "rightly"
                what = "passed" if scores[row] >= rule.pass_at else "failed"
                values = ", ".join(f"{_name(c.check)} = {_value(c, row)}" for c in columns)
                notes[row] += f"{name}: {how} {what} (score {scores[row]:.2f}), with {values}\n"
        return [Example(self._numbers[row], self._pool.rows[row], notes[row]) for row in rows]

    def _figures(self, rule: Rule) -> str:
        wrong = mistakes(self._pool, rule)
        parts = []
        for name, rows in (("open", ~self._hidden), ("unseen", self._hidden)):
            if rows.any():
                good, errors = self._good[rows], wrong[rows]
                parts.append(
                    f"macro-F1 {macro_f1(good, good != errors):.3f} on the {rows.sum()} {name} "
                    f"rows (false passes: {errors[~good].sum()}, false fails: {errors[good].sum()})"
                )
        return " and ".join(parts)

    def _count(self, rows: Flags) -> str:
        numbers = list(compress(self._numbers, rows & ~self._hidden))
        counts = f"{rows[self._hidden].sum()} unseen rows and {len(numbers)} open ones"
        return f"{counts} {numbers[:_MOST_NAMED_ROWS]}"

    def _label_counts(self, column: Column) -> str:
        """Such as "False: 2 good, 40 bad; True: 55 good, 3 bad". Many values come in bands."""
        values, good = column.honest[~self._hidden], self._good[~self._hidden]
        known = np.sort(values[~np.isnan(values)])
        tops = np.unique(known)
        if len(tops) > _MOST_VALUES:
            tops = np.unique(known[np.linspace(0, len(known) - 1, _MOST_VALUES).astype(int)])
        places = np.searchsorted(tops, values)  # NaN comes last.
        bands = []
        for place in np.unique(places):
            inside = places == place
            ends = [_number(column, end(values[inside])) for end in (np.min, np.max)]
            counts = f"{good[inside].sum()} good, {(~good[inside]).sum()} bad"
            bands.append(f"{' to '.join(dict.fromkeys(ends))}: {counts}")
        return f"- {_name(column.check)} ({column.size:.0f} lines): {'; '.join(bands)}"


def _name(check: Check) -> str:
    return f"{check.name} on the whole text" if check.reads_whole else check.name


def _value(column: Column, row: int) -> str:
    if row in column.errors:
        return f"raised ({column.errors[row][:200]})"
    return _number(column, column.honest[row])


def _number(column: Column, value: float) -> str:
    if np.isnan(value):
        return "None"
    return str(bool(value)) if column.check.is_boolean else f"{value:.4g}"


def _rule_text(rule: Rule) -> str:
    code = "\n".join(decide(rule, {check: _name(check) for check in rule.checks}))
    return f"It passes a row whose score reaches {rule.pass_at:g}.\n\n```python\n{code}\n```"
