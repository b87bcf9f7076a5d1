"""Keep what the next prompt must tell the model, and choose the rows that it shows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.checks._requirements import items_in, kind_key
from autopyverifier.export import Check, Module, Rule, Symbol, reach
from autopyverifier.propose.model import Background, Broken, Situation, spread
from autopyverifier.rows import Row
from autopyverifier.search._graph import Node, mistakes
from autopyverifier.search._pool import Pool
from autopyverifier.search.refine._feedback import Feedback
from autopyverifier.search.refine._trials import Trial
from autopyverifier.trust import macro_f1

_SAMPLE = 26
_ERRORS = 14
_BROKEN = 6
_KINDS = 20
_DECIDED = 0.9
"""The macro-F1 from which a kind of criterion needs no further check."""


class Briefing:
    """Figures come from all the fitting rows. Only those that are not `hidden` are ever quoted."""

    def __init__(
        self, pool: Pool, hidden: Flags, background: Background, holes: Callable[[Rule], list[str]]
    ) -> None:
        self.seen: set[int] = set()
        """The rows that a prompt has shown."""
        self.flagged: dict[int, str] = {}
        """The rows whose labels the model holds to be wrong, and why."""
        self.broken: list[Broken] = []
        self.background = background
        self._pool, self._hidden, self._holes = pool, hidden, holes
        self._open: list[int] = np.flatnonzero(~hidden).tolist()
        self._feedback = Feedback(pool, hidden)
        self._attempts: list[str] = []
        self._latest: dict[str, Rule] = {}
        """What each file of the last reply makes by itself."""
        self._traits = _traits(pool.rows)

    def flag(self, reasons: Mapping[int, str]) -> None:
        self.flagged |= {row: reason for row, reason in reasons.items() if row in self._open}

    def add_trial(self, trial: Trial) -> None:
        proposal = trial.entry.proposal
        if trial.alone and trial.alone.checks:
            self._latest[proposal.name] = trial.alone
        self._attempts.append(self._feedback.attempt(trial))
        if fault := self._feedback.fault(trial):
            self.broken.append(Broken(proposal.name, proposal.source, fault))

    def add_repeat(self, name: str, twin: str) -> None:
        self._attempts.append(f"- {name}: the same as {twin}.")

    def add_empty_reply(self, name: str, reply: str) -> None:
        fault = "The reply held no `def check_NAME(query, output, context)`."
        self.broken.append(Broken(name, reply, fault))

    def errors_to_show(self, wrong: Flags) -> list[int]:
        return [row for row in self._open if wrong[row] and row not in self.flagged]

    def progress(self, best: Node) -> str:
        """For the user."""
        errors = best.wrong[self._hidden].sum()
        return (
            f"the best verifier is wrong on {errors} of the {self._hidden.sum()} rows that the "
            "model is not shown."
        )

    def begin_step(self, step: int, parent: Node, best: Node) -> Callable[[], Situation]:
        """A function that describes the search as it is now."""
        rule = parent.candidate.rule
        news = Situation(
            self.background,
            is_review=bool(step and rule.checks),
            standing=self._feedback.standing(best.candidate.rule, rule) if rule.checks else "",
            attempts=tuple(self._attempts),
            broken=tuple(self.broken),
        )
        latest, self._latest, self.broken = self._latest, {}, []
        return partial(self._with_rows, news, rule, latest, frozenset(self.seen))

    def _with_rows(
        self, situation: Situation, rule: Rule, latest: Mapping[str, Rule], seen: Collection[int]
    ) -> Situation:
        """First what the last reply's best file broke, then errors, and rows to keep right."""
        rules = {"The verifier under review": rule} if rule.checks else {}
        wrong = mistakes(self._pool, rule)
        kinds = self._uncovered_kinds(wrong)
        rows = self._pool.rows
        among = [
            row for row in self._open if kinds and rows[row].record["kind"] in kinds
        ] or self._open
        broke: list[int] = []
        if latest:
            name = min(latest, key=lambda name: mistakes(self._pool, latest[name]).sum())
            if set(latest[name].checks) != set(rule.checks):
                rules[f"{name} alone"] = latest[name]
                broke = self.errors_to_show(mistakes(self._pool, latest[name]) & ~wrong)
        errors = [row for row in self.errors_to_show(wrong) if rule.checks and row in among]
        chosen = self._spread(rule, broke, seen, _BROKEN) + self._spread(
            rule, errors, seen, _ERRORS
        )
        others = sorted({*among} - {*errors, *broke, *self.flagged})
        for place, row in enumerate(self._spread(rule, others, seen, _SAMPLE - len(chosen))):
            chosen.insert(2 + 3 * place, row)
        return replace(
            situation,
            examples=self._feedback.examples(chosen, rules),
            code=self._code([check for each in rules.values() for check in each.checks]),
            kinds="\n".join(kinds.values()),
            holes=self._holes(rule) if situation.is_review and not kinds else (),
        )

    def _uncovered_kinds(self, wrong: Flags) -> dict[str, str]:
        """A line on each of a rubric's commonest kinds in which the rule misses a label."""
        kinds = defaultdict(list)
        for index in self._open if self.background.has_rubric else ():
            kinds[self._pool.rows[index].record["kind"]].append(index)
        lines: dict[str, str] = {}
        for kind, rows in sorted(kinds.items(), key=lambda entry: -len(entry[1])):
            met = self._pool.labels[rows] == 1
            if len(lines) < _KINDS and (met.all() or macro_f1(met, met != wrong[rows]) < _DECIDED):
                lines[kind] = f"{kind} ({len(rows)} open rows, {met.sum()} met)"
        return lines

    def _spread(self, rule: Rule, rows: list[int], seen: Collection[int], count: int) -> list[int]:
        """Rows differ in length, in their kinds of item, and in which checks are low or None."""
        sides = []
        for check in rule.checks:
            values = self._pool.column(check).honest
            sides.append(np.where(np.isnan(values), 2, values > np.nanmean(values)))
        traits = {row: [*self._traits[row], tuple(side[row] for side in sides)] for row in rows}
        return spread(self._pool.rows, traits, seen, count)

    def _code(self, checks: Sequence[Check]) -> str:
        """The checks and their helpers, file by file, without the toolkit's code."""
        by_file: dict[Module, list[Check]] = {}
        for check in checks:
            by_file.setdefault(check.symbol.module, []).append(check)
        files = [_file_text(self._safe_to_show(own[0]), own) for own in by_file.values()]
        return "\n\n\n".join(files)

    def _safe_to_show(self, check: Check) -> Module:
        """A file that was fitted to labels is fitted again, without the hidden rows.

        Otherwise a model could copy its mined phrases, and be judged on the rows they came from.
        """
        column = self._pool.column(check)
        refit = next(e.proposal.refit for e in self._pool.entries if column in e.columns)
        if refit is None:
            return check.symbol.module
        return Module(refit([self._pool.rows[row] for row in self._open]))


def _traits(rows: Sequence[Row]) -> list[list[object]]:
    """For each row, about how long its output is, and the kinds of item in its context."""
    items = [[one for value in row.context.values() for one in items_in(value)] for row in rows]
    key = kind_key([item for own in items for item in own]) or ""
    return [
        [
            len(row.output).bit_length(),
            str(row.record.get("kind")),
            *(str(one.get(key)) for one in own),
        ]
        for row, own in zip(rows, items, strict=True)
    ]


def _file_text(module: Module, checks: Sequence[Check]) -> str:
    needed = reach(Symbol(module, check.name) for check in checks)
    own = [definition for definition in needed if definition.module is module]
    texts = [definition.text for definition in own]
    used = {name for definition in own for name in definition.uses}
    if helpers := sorted(name for name in used if module.home_of(name) not in (module, None)):
        texts.insert(0, f"from autopyverifier.toolkit import {', '.join(helpers)}")
    title = f"# From {checks[0].proposal} ({checks[0].origin})\n"
    return title + "\n\n".join(texts)
