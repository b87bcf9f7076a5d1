"""Say in words how verifiers and checks did, for the model that will improve them."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from autopyverifier.export import Check, Module, Rule, Scorecard, Step, Symbol, Term, reach
from autopyverifier.learning._harden import holes
from autopyverifier.propose.model import Example, spread, varied
from autopyverifier.search import (
    Candidate,
    Column,
    Entry,
    Narrowed,
    Node,
    Pool,
    mistakes,
    rule_scores,
)

_SAMPLE = 24
_ERRORS = 14
_KEEPERS = 4
_MOST_NAMED_ROWS = 8


class Feedback:
    """Figures come from the `hidden` rows. Only the others are ever quoted or named."""

    def __init__(self, pool: Pool, hidden: NDArray[np.bool_]) -> None:
        self._pool, self._hidden = pool, hidden
        self._open: list[int] = np.flatnonzero(~hidden).tolist()
        self._holes: dict[Rule, list[str]] = {}
        self._refitted: dict[Module, Module] = {}

    def sample(self, node: Node, seen: Collection[int]) -> list[Example]:
        """A varied sample. Every other row is one that the best verifier so far gets wrong."""
        rows, has_rule = self._pool.rows, bool(node.candidate.rule.checks)
        errors = [index for index in self._open if has_rule and node.wrong[index]]
        wrong = varied(rows, errors, seen, _SAMPLE // 2)
        chosen = varied(rows, (i for i in self._open if i not in wrong), seen, _SAMPLE - len(wrong))
        for place, index in enumerate(wrong):
            chosen.insert(2 + 2 * place, index)
        note = "which the verifier so far gets wrong"
        return [Example(index, rows[index], note * (index in errors)) for index in chosen]

    def review(self, node: Node, latest: Sequence[Column], seen: Collection[int]) -> list[Example]:
        """The node's errors, with a row that it must keep right after every few.

        The `latest` checks' values are given too, so that the model sees its own work at work.
        """
        pool, rule = self._pool, node.candidate.rule
        used = [pool.column(check) for check in rule.checks]
        others = [column for column in latest if column not in used]
        scores = rule_scores(rule, lambda check: pool.column(check).honest, len(pool.rows))
        sides = [_sides(column) for column in (*used, *others)]
        failed = pool.failed(rule.checks)

        def kind(index: int) -> tuple[int, ...]:
            return tuple(int(side[index]) for side in sides)

        def example(index: int) -> Example:
            passed = "passed" if scores[index] >= rule.pass_at else "failed"
            verdict = f"{'WRONGLY' if node.wrong[index] else 'rightly'} {passed}"
            values = f"Its checks: {_values(used, index)}"
            if others:
                values += f"\nYour other recent checks: {_values(others, index)}"
            verdict = "NO VERDICT" if failed[index] else f"{verdict} (score {scores[index]:.2f})"
            return Example(index, pool.rows[index], verdict, values)

        wrong = [index for index in self._open if node.wrong[index]]
        right = [index for index in self._open if not node.wrong[index]]
        chosen = spread(pool.rows, wrong, kind, seen, _ERRORS)
        # With few errors left, new rows are all that can show a case that the checks miss.
        count = max(_KEEPERS, _SAMPLE - 2 * len(chosen))
        for place, index in enumerate(spread(pool.rows, right, kind, seen, count)):
            chosen.insert(4 + 3 * place, index)
        return [example(index) for index in chosen]

    def standing(self, best: Node, parent: Node) -> str:
        text = f"The best verifier so far {self._describe(best)}"
        if parent is not best:
            text += f"\n\nThis round reviews another, which {self._describe(parent)}"
        return text

    def code(self, checks: Sequence[Check]) -> str:
        """The checks and their helpers, file by file, without the toolkit's code."""
        files = []
        for original in dict.fromkeys(check.symbol.module for check in checks):
            own = [check for check in checks if check.symbol.module is original]
            module = self._safe_to_show(own[0])
            needed = reach(Symbol(module, check.name) for check in own)
            if texts := [d.text for d in needed if d.module is module]:
                used = {name for d in needed if d.module is module for name in d.uses}
                if taken := sorted(n for n in used if module.home_of(n) not in (module, None)):
                    texts.insert(0, f"from autopyverifier.toolkit import {', '.join(taken)}")
                files.append(f"# From {own[0].proposal} ({own[0].origin})\n" + "\n\n".join(texts))
        return "\n\n\n".join(files)

    def holes(self, rule: Rule) -> list[str]:
        """Cheap tricks that pass. They are made from rows, so only from the open ones."""
        if rule not in self._holes:
            self._holes[rule] = holes(Narrowed(self._pool, rule.checks, ~self._hidden), rule)
        return self._holes[rule]

    def attempt(self, entry: Entry, alone: Candidate, parent: Node, joined: Candidate) -> str:
        """What a file's checks do by themselves, and when added to the parent's."""
        name = entry.proposal.name
        lines = [f"- {name}: macro-F1 {alone.macro_f1:.3f} alone{self._errors_of(alone.rule)}."]
        if not any(check.proposal == name for check in joined.rule.checks):
            lines[0] += " On the unseen rows it added nothing to the verifier then under review."
        elif parent.candidate.rule.checks:
            wrong = mistakes(self._pool, joined.rule)
            lines[0] += (
                f" Joined with the verifier then under review ({parent.candidate.macro_f1:.3f}): "
                f"{joined.macro_f1:.3f}. That fixed {self._count(parent.wrong & ~wrong)}, and "
                f"broke {self._count(~parent.wrong & wrong)}."
            )
        for column in entry.columns:
            result = f"dropped: {column.dropped[:200]}" if column.dropped else self._power(column)
            lines.append(f"  - {column.check.name} ({result}): {column.check.description}")
        return "\n".join(lines)

    def fault(self, entry: Entry) -> str:
        """What is wrong with a file, or nothing."""
        if entry.error:
            return entry.error
        faults = []
        for column in entry.columns:
            if column.errors:
                first = min(column.errors, key=lambda index: bool(self._hidden[index]))
                faults.append(
                    f"{column.check.name} failed on {len(column.errors)} of {len(self._hidden)} "
                    f"rows, for example with: {column.errors[first][:200]}"
                )
            elif all(other.dropped for other in entry.columns):
                faults.append(f"{column.check.name} returned {_value(column, 0)} on every row")
        return "\n".join(faults)

    def _safe_to_show(self, check: Check) -> Module:
        """A file that was fitted to labels is fitted again, without the hidden rows.

        Otherwise a model could copy its mined phrases, and be judged on the rows they came from.
        """
        module, column = check.symbol.module, self._pool.column(check)
        refit = next(e.proposal.refit for e in self._pool.entries if column in e.columns)
        if refit and module not in self._refitted:
            self._refitted[module] = Module(refit([self._pool.rows[n] for n in self._open]))
        return self._refitted.get(module, module)

    def _describe(self, node: Node) -> str:
        good, hidden = self._pool.labels == 1, self._hidden
        errors = [
            f"{(node.wrong & rows & ~good).sum()} false passes and "
            f"{(node.wrong & rows & good).sum()} false fails"
            for rows in (hidden, ~hidden)
        ]
        return (
            f"has macro-F1 {node.candidate.macro_f1:.3f} on the {hidden.sum()} unseen rows, in "
            f"{node.candidate.size:.0f} lines. It makes {errors[0]} there, and {errors[1]} on the "
            f"{len(self._open)} rows that may be shown to you. {_rule_text(node.candidate.rule)}"
        )

    def _errors_of(self, rule: Rule) -> str:
        return f", wrong on {self._count(mistakes(self._pool, rule))}" if rule.checks else ""

    def _count(self, rows: NDArray[np.bool_]) -> str:
        named = [str(index) for index in self._open if rows[index]]
        listed = ", ".join(named[:_MOST_NAMED_ROWS]) + ", ..." * (len(named) > _MOST_NAMED_ROWS)
        text = f"{(rows & self._hidden).sum()} unseen rows and {len(named)} others"
        return f"{text} ({listed})" if named else text

    def _power(self, column: Column) -> str:
        """The chance that a good row gets a higher value than a bad one."""
        applies = self._hidden & ~np.isnan(column.values)
        good, bad = (np.sort(column.values[applies & (self._pool.labels == k)]) for k in (1, 0))
        size = f"{column.size:.0f} lines"
        if not len(good) or not len(bad):
            return f"{size}, applies to {len(good)} good and {len(bad)} bad unseen rows"
        ranks = np.searchsorted(bad, good, "left") + np.searchsorted(bad, good, "right")
        share = applies.sum() / self._hidden.sum()
        where = f" on the {share:.0%} of rows where it applies" if share < 1 else ""
        return f"{size}, AUC {ranks.mean() / 2 / len(bad):.3f}{where}"


def _sides(column: Column) -> NDArray[np.int_]:
    """Whether each value is missing, low or high: rows that agree on this err alike."""
    known = column.honest[~np.isnan(column.honest)]
    return np.where(np.isnan(column.honest), 2, column.honest > (known.mean() if len(known) else 0))


def _values(columns: Sequence[Column], index: int) -> str:
    names = [column.check.name for column in columns]
    return ", ".join(
        f"{name}{f' of {column.check.proposal}' * (names.count(name) > 1)} = "
        + _value(column, index)
        for name, column in zip(names, columns, strict=True)
    )


def _value(column: Column, index: int) -> str:
    value = column.honest[index]
    if index in column.errors:
        return f"raised ({column.errors[index][:200]})"
    if np.isnan(value):
        return "None"
    return str(bool(value)) if column.check.is_boolean else f"{value:.4g}"


def _rule_text(rule: Rule) -> str:
    if isinstance(rule.join, Scorecard):
        head = f"It adds log-odds, from {rule.join.base:+g}:"
        lines = [_term_text(term) for term in rule.join.terms]
    else:
        head = "The first line that holds gives the score:"
        lines = [*map(_step_text, rule.join.steps), f"otherwise: {rule.join.otherwise:g}"]
    head = f"It passes a row whose score reaches {rule.pass_at:g}. {head}"
    return "\n- ".join([head + "\n", *lines])


def _term_text(term: Term) -> str:
    (low, high), (first, last) = term.values, term.points
    text = f"{term.check.name}: {first:+g} at {low:g} or less, {last:+g} at {high:g} or more"
    return text if term.check.always_applies else f"{text}, {term.points_if_none:+g} if None"


def _step_text(step: Step) -> str:
    test = f"{'<' if step.below else '>='} {step.threshold:g}"
    if step.check.is_boolean and 0 < step.threshold <= 1:
        test = f"is {not step.below}"
    or_none = " or is None" if step.if_none and not step.check.always_applies else ""
    return f"{step.check.name} {test}{or_none}: {step.score:g}"
