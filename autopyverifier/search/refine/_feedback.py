"""Say in words how verifiers and checks did, for the model that will improve them.

Every figure comes from the same verdicts as the errors that are shown.
"""

import ast
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Rule, Scorecard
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
        parts = []
        if reviewed is not best:
            parts.append(f"The best verifier so far has {self._figures(best)}.")
        size = self._pool.size(reviewed.checks)
        parts.append(
            f"The verifier under review has {self._figures(reviewed)}, in {size:.0f} lines."
        )
        parts.append(_rule_text(reviewed))
        columns = map(self._pool.column, reviewed.checks)
        counts = [f"- {_name(column.check)}: {self._label_counts(column)}" for column in columns]
        parts.append("\n".join(["The labels of the open rows, by each check's value:", *counts]))
        return "\n\n".join(parts)

    def attempt(self, trial: Trial) -> str:
        """What a file's checks do by themselves, and when added to its parent's."""
        name = trial.entry.proposal.name
        if trial.alone is None:
            why = " ".join(self.fault(trial).split())
            return f"- {name}: unusable. {why[:300]}"
        lines = [f"- {name}: alone, it has {self._figures(trial.alone)}."]
        if trial.parent and trial.parent.checks and trial.joined:
            lines.append(f"  In place of its parent, it {self._change(trial.parent, trial.alone)}.")
            if any(check.proposal == name for check in trial.joined.checks):
                lines.append(f"  Joined with it, it {self._change(trial.parent, trial.joined)}.")
            else:
                lines.append("  Joined with it, it added nothing.")
        for column in trial.entry.columns:
            result = self._label_counts(column)
            if column.dropped:
                result += f". Dropped: {column.dropped[:200]}"
            lines.append(f"  - {_name(column.check)} ({column.size:.0f} lines): {result}")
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
        verdicts = {name: self._verdicts(rule, rows) for name, rule in rules.items()}
        examples = []
        for row in rows:
            note = "\n".join(f"{name}: {verdicts[name][row]}" for name in rules)
            examples.append(Example(self._numbers[row], self._pool.rows[row], note))
        return examples

    def _verdicts(self, rule: Rule, rows: Sequence[int]) -> dict[int, str]:
        scores, wrong = scores_of(self._pool, rule), mistakes(self._pool, rule)
        failed = self._pool.failed(rule.checks)
        columns = [self._pool.column(check) for check in rule.checks]
        verdicts = {}
        for row in rows:
            how = "WRONGLY" if wrong[row] else "rightly"
            what = "passed" if scores[row] >= rule.pass_at else "failed"
            verdict = f"{how} {what} (score {scores[row]:.2f})"
            if failed[row]:
                verdict = "NO VERDICT"
            values = [f"{_name(column.check)} = {_value(column, row)}" for column in columns]
            verdicts[row] = f"{verdict}, with {', '.join(values)}"
        return verdicts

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

    def _change(self, old: Rule, new: Rule) -> str:
        before, after = mistakes(self._pool, old), mistakes(self._pool, new)
        broke, fixed = after & ~before, before & ~after
        return f"broke {self._count(broke)}, and fixed {self._count(fixed)}"

    def _count(self, rows: Flags) -> str:
        numbers = [str(number) for number in compress(self._numbers, rows & ~self._hidden)]
        text = f"{rows[self._hidden].sum()} unseen rows and {len(numbers)} open ones"
        if len(numbers) > _MOST_NAMED_ROWS:
            numbers[_MOST_NAMED_ROWS:] = ["..."]
        return f"{text} ({', '.join(numbers)})" if numbers else text

    def _label_counts(self, column: Column) -> str:
        """Such as "False: 2 good, 40 bad; True: 55 good, 3 bad". Many values come in bands."""
        values, good = column.honest[~self._hidden], self._good[~self._hidden]
        known = values[~np.isnan(values)]
        tops = np.unique(known)
        if len(tops) > _MOST_VALUES:
            shares = np.linspace(0, 1, _MOST_VALUES)[1:]
            quantiles = np.quantile(known, shares, method="lower")
            tops = np.union1d(quantiles, tops[tops == 0])  # In a count, none at all stands apart.
        bands = {}
        for above, top in zip([-np.inf, *tops], tops, strict=False):
            inside = (values > above) & (values <= top)
            ends = [_number(column, end) for end in (values[inside].min(), top)]
            bands[" to ".join(dict.fromkeys(ends))] = inside
        if len(known) < len(values):
            bands["None or raised" if column.errors else "None"] = np.isnan(values)
        return "; ".join(
            f"{name}: {good[inside].sum()} good, {(~good[inside]).sum()} bad"
            for name, inside in bands.items()
        )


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
    code = decide(rule, {check: _name(check) for check in rule.checks})
    text = f"It passes a row whose score reaches {rule.pass_at:g}."
    if isinstance(rule.join, Scorecard):
        text += " Points are log-odds, and `ramp` goes from 0 to 1 between two values."
    return f"{text}\n\n```python\n{code}\n```"
