"""Keep what the next prompt must tell the model, and choose the rows that it shows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Module, Rule, Symbol, reach
from autopyverifier.propose.model import Background, Broken, Example, Situation, spread, varied
from autopyverifier.search._graph import Node, mistakes
from autopyverifier.search._pool import Pool
from autopyverifier.search.refine._feedback import Feedback
from autopyverifier.search.refine._trials import Trial

_SAMPLE = 24
_ERRORS = 14
_FILE_ERRORS = 8
_KEEPERS = 4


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
        self._latest: list[Trial] = []

    def flag(self, reasons: Mapping[int, str]) -> None:
        self.flagged |= {row: reason for row, reason in reasons.items() if row in self._open}

    def add_trial(self, trial: Trial) -> None:
        proposal = trial.entry.proposal
        self._latest.append(trial)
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
        is_review = bool(step and rule.checks)
        news = Situation(
            self.background,
            is_review=is_review,
            standing=self._feedback.standing(best.candidate.rule, rule) if rule.checks else "",
            attempts=tuple(self._attempts),
            broken=tuple(self.broken),
        )
        latest, self._latest, self.broken = self._latest, [], []
        return partial(self._with_rows, news, rule, latest, frozenset(self.seen))

    def _with_rows(
        self, situation: Situation, rule: Rule, latest: Sequence[Trial], seen: Collection[int]
    ) -> Situation:
        if not situation.is_review:
            return replace(situation, examples=self._sample(rule, seen), code=self._code(rule))
        rules = {"The verifier under review": rule}
        file_errors: list[int] = []
        file_code = ""
        if trial := self._best_apart_from(rule, latest):
            assert trial.alone
            rules[f"{trial.entry.proposal.name} alone"] = trial.alone
            file_errors = self._file_errors(trial.alone, trial.parent or rule, seen)
            file_code = self._code(trial.alone, leave_out=rule.checks)
        examples = self._feedback.examples
        return replace(
            situation,
            examples=examples(self._review(rule, seen), rules),
            code=self._code(rule),
            file_errors=examples(file_errors, rules),
            file_code=file_code,
            holes=self._holes(rule),
        )

    def _sample(self, rule: Rule, seen: Collection[int]) -> list[Example]:
        """A varied sample. Every other row is one that the best verifier so far gets wrong."""
        rows = self._pool.rows
        errors = self.errors_to_show(mistakes(self._pool, rule)) if rule.checks else []
        wrong = varied(rows, errors, seen, _SAMPLE // 2)
        others = [row for row in self._open if row not in wrong]
        chosen = varied(rows, others, seen, _SAMPLE - len(wrong))
        for place, row in enumerate(wrong):
            chosen.insert(2 + 2 * place, row)
        notes = dict.fromkeys(errors, "The verifier so far gets it wrong.")
        return [Example(row, rows[row], notes.get(row, "")) for row in chosen]

    def _review(self, rule: Rule, seen: Collection[int]) -> list[int]:
        """The rule's errors, with a row that it must keep right after every few."""
        wrong = mistakes(self._pool, rule)
        chosen = self._spread(rule, self.errors_to_show(wrong), seen, _ERRORS)
        right = [row for row in self._open if not wrong[row]]
        # With few errors left, new rows are all that can show a case that the checks miss.
        count = max(_KEEPERS, _SAMPLE - 2 * len(chosen))
        for place, row in enumerate(self._spread(rule, right, seen, count)):
            chosen.insert(4 + 3 * place, row)
        return chosen

    def _best_apart_from(self, rule: Rule, trials: Sequence[Trial]) -> Trial | None:
        """The file with the fewest errors, unless the verifier under review is just that file."""
        errors = {
            mistakes(self._pool, trial.alone).sum(): trial
            for trial in reversed(trials)
            if trial.alone and trial.alone.checks
        }
        if not errors:
            return None
        best = errors[min(errors)]
        is_reviewed = best.alone and set(best.alone.checks) == set(rule.checks)
        return None if is_reviewed else best

    def _file_errors(self, alone: Rule, parent: Rule, seen: Collection[int]) -> list[int]:
        """A file's own errors. First come those that it broke, which its parent had right."""
        errors = self.errors_to_show(mistakes(self._pool, alone))
        was_wrong = mistakes(self._pool, parent)
        broke = [row for row in errors if not was_wrong[row]]
        left = [row for row in errors if was_wrong[row]]
        chosen = self._spread(alone, broke, seen, _FILE_ERRORS)
        return chosen + self._spread(alone, left, seen, _FILE_ERRORS - len(chosen))

    def _spread(self, rule: Rule, rows: list[int], seen: Collection[int], count: int) -> list[int]:
        """Rows err alike if each check is missing on both, or low, or high. Show every kind."""
        sides = []
        for check in rule.checks:
            values = self._pool.column(check).honest
            sides.append(np.where(np.isnan(values), 2, values > np.nanmean(values)))
        return spread(self._pool.rows, rows, lambda row: tuple(s[row] for s in sides), seen, count)

    def _code(self, rule: Rule, leave_out: Collection[Check] = ()) -> str:
        """The checks and their helpers, file by file, without the toolkit's code."""
        by_file: dict[Module, list[Check]] = {}
        for check in rule.checks:
            if check not in leave_out:
                by_file.setdefault(check.symbol.module, []).append(check)
        files = [_file_text(self._safe_to_show(checks[0]), checks) for checks in by_file.values()]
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


def _file_text(module: Module, checks: Sequence[Check]) -> str:
    needed = reach(Symbol(module, check.name) for check in checks)
    own = [definition for definition in needed if definition.module is module]
    texts = [definition.text for definition in own]
    used = {name for definition in own for name in definition.uses}
    if helpers := sorted(name for name in used if module.home_of(name) not in (module, None)):
        texts.insert(0, f"from autopyverifier.toolkit import {', '.join(helpers)}")
    title = f"# From {checks[0].proposal} ({checks[0].origin})\n"
    return title + "\n\n".join(texts)
