"""Say in words how verifiers and checks did, for the model that will improve them.

Every figure comes from the same verdicts as the errors that are shown.
"""

import ast
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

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
_MOST_BANDS = 6


class Feedback(NamedTuple):
    """Counts the `hidden` rows, and names only the others, by their `numbers`."""

    pool: Pool
    hidden: Flags
    numbers: Sequence[int]

    def standing(self, best: Rule, reviewed: Rule) -> str:
        if not reviewed.checks:
            return ""
        lines = [
            f"The best verifier so far has {self._figures(best)}.",
            f"The verifier under review has {self._figures(reviewed)}.",
            f"It passes a row whose score reaches {reviewed.pass_at:g}:",
            *decide(reviewed, {check: _name(check) for check in reviewed.checks}),
            "The labels of the open rows, by each check's value:",
            *map(self._label_counts, map(self.pool.column, reviewed.checks)),
        ]
        return "\n".join(lines)

    def attempt(self, trial: Trial) -> str:
        """What a file's checks do by themselves, and when added to its parent's."""
        name = trial.entry.proposal.name
        if trial.alone is None:
            return f"{name}: unusable. {self.fault(trial)[:300]}"
        lines = [f"{name}: alone, it has {self._figures(trial.alone)}."]
        if trial.change:
            broke, fixed = map(self._count, trial.change)
            lines.append(f"Joined with its parent, it broke {broke}, and fixed {fixed}.")
        return "\n".join([*lines, *map(self._label_counts, trial.entry.columns)])

    def fault(self, trial: Trial) -> str:
        """What must be repaired in a file, or nothing."""
        entry = trial.entry
        if entry.error:
            return entry.error
        faults = [f"{check.name} is too slow: {why}" for check, why in trial.slow.items()]
        for column in entry.columns:
            name, errors = _name(column.check), column.errors
            if errors:
                example = errors[min(errors, key=self.hidden.item)][:200]
                faults.append(f"{name} failed on {len(errors)} rows, for example with: {example}")
            elif trial.alone is None:
                faults.append(self._label_counts(column))
        try:
            ast.parse(entry.proposal.source, feature_version=(3, 9))
        except SyntaxError as error:
            faults.append(f"It must run on Python 3.9: {error}")
        return "\n".join(faults)

    def examples(self, rows: Sequence[int], rules: Mapping[str, Rule]) -> list[Example]:
        """The rows, each with what every named rule made of it."""
        notes = dict.fromkeys(rows, "")
        for name, rule in rules.items():
            scores, wrong = scores_of(self.pool, rule), mistakes(self.pool, rule)
            for row in rows:
                how = "WRONGLY" if wrong[row] else "rightly"
                what = "passed" if scores[row] >= rule.pass_at else "failed"
                values = ", ".join(_value(self.pool.column(check), row) for check in rule.checks)
                notes[row] += f"{name}: {how} {what} (score {scores[row]:.2f}), with {values}\n"
        return [Example(self.numbers[row], self.pool.rows[row], notes[row]) for row in rows]

    def _figures(self, rule: Rule) -> str:
        parts = []
        for name, rows in (("open", ~self.hidden), ("unseen", self.hidden)):
            if rows.any():
                good, wrong = self.pool.labels[rows] == 1, mistakes(self.pool, rule)[rows]
                parts.append(
                    f"macro-F1 {macro_f1(good, good != wrong):.3f} on the {len(good)} {name} "
                    f"rows (false passes: {sum(wrong & ~good)}, false fails: {sum(wrong & good)})"
                )
        return " and ".join(parts)

    def _count(self, rows: Flags) -> str:
        numbers = list(compress(self.numbers, rows & ~self.hidden))
        named = numbers[:_MOST_NAMED_ROWS]
        return f"{sum(rows & self.hidden)} unseen rows and {len(numbers)} open ones {named}"

    def _label_counts(self, column: Column) -> str:
        """Such as "False: 2 good, 40 bad; True: 55 good, 3 bad". Many values come in bands."""
        values, good = column.honest[~self.hidden], self.pool.labels[~self.hidden] == 1
        bands = {}
        for band in filter(len, np.array_split(np.unique(values[~np.isnan(values)]), _MOST_BANDS)):
            ends = [_number(column, end) for end in np.unique(band[[0, -1]])]
            bands[" to ".join(ends)] = np.isin(values, band)
        bands["None"] = np.isnan(values)
        counts = "; ".join(
            f"{name}: {sum(inside & good)} good, {sum(inside & ~good)} bad"
            for name, inside in bands.items()
            if inside.any()
        )
        dropped = f". Dropped: {column.dropped[:200]}" if column.dropped else ""
        return f"- {_name(column.check)} ({column.size:.0f} lines): {counts}{dropped}"


def _name(check: Check) -> str:
    return f"{check.name} on the whole text" if check.reads_whole else check.name


def _value(column: Column, row: int) -> str:
    if error := column.errors.get(row):
        return f"{_name(column.check)} raising {error[:200]}"
    return f"{_name(column.check)} = {_number(column, column.honest[row])}"


def _number(column: Column, value: float) -> str:
    if np.isnan(value):
        return "None"
    return str(bool(value)) if column.check.is_boolean else f"{value:.4g}"
