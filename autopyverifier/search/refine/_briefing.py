"""Keep what the next prompt must tell the model, and choose the rows that it shows."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.export import Check, Module, Rule, Symbol, reach
from autopyverifier.propose.model import Background, Exchange, Situation, read_flags
from autopyverifier.propose.model._quoting import trim
from autopyverifier.propose.model._texts import HOLES, KINDS
from autopyverifier.search._graph import mistakes
from autopyverifier.search.refine._feedback import Feedback
from autopyverifier.search.refine._trials import Trial, Trials
from autopyverifier.trust import macro_f1

_SAMPLE = 26
_ERRORS = 14
_BROKEN = 6
_KINDS = 20
_LONGEST_HOLE = 700
_DECIDED = 0.9
"""The macro-F1 from which a kind of criterion needs no further check."""


class Briefing:
    """Figures come from all the fitting rows. Only those that are not hidden are ever quoted."""

    def __init__(self, trials: Trials, background: Background) -> None:
        self.seen: dict[int, int] = {}
        """The rows that a prompt has shown, each with the first such step."""
        self.flagged: dict[int, str] = {}
        """The rows whose labels the model holds to be wrong, and why."""
        self.broken: dict[str, str] = {}
        """What the next prompt sends back for repair."""
        self.attempts: list[str] = []
        """How each file did."""
        self._trials, self._pool, self._background = trials, trials.pool, background
        self._open: list[int] = np.flatnonzero(~trials.hidden).tolist()
        self._feedback = Feedback(trials.pool, trials.hidden, range(len(trials.hidden)))
        self._critiques: dict[int, str] = {}
        self._written: dict[int, dict[str, Rule]] = defaultdict(dict)
        """By step, what each of its files makes by itself."""

    def hear(self, exchange: Exchange, reply: str) -> None:
        self.seen = dict.fromkeys(exchange.shown, exchange.step) | self.seen
        self.flagged |= {row: why for row, why in read_flags(reply).items() if row in self._open}
        if exchange.role == "critic":
            self._critiques[exchange.step] = reply
        elif exchange.role == exchange.job:  # A further sample was shown no broken file.
            self.broken = {}

    def add_trial(self, trial: Trial, step: int) -> None:
        proposal = trial.entry.proposal
        if trial.alone and trial.alone.checks:
            self._written[step][f"{proposal.name} alone"] = trial.alone
        self.attempts.append(self._feedback.attempt(trial))
        if fault := self._feedback.fault(trial):
            self.send_back(proposal.name, proposal.source, fault)

    def send_back(self, name: str, source: str, fault: str) -> None:
        self.broken[f"## {name} needs repair"] = f"{fault}\n\n{source}"

    def errors_to_show(self, wrong: Flags) -> list[int]:
        return [row for row in self._open if wrong[row] and row not in self.flagged]

    def situation(self, question: Exchange) -> Situation:
        """The search as it is now."""
        if question.role == "repair":
            first = dict(islice(self.broken.items(), 1))  # A brief prompt mends only one.
            return Situation(self._background, "repair", first, self.broken)
        graph, step = self._trials.graph, question.step
        parent = graph.nodes[question.parent]
        rule = parent.candidate.rule
        job = question.job if rule.checks else "seed"
        rules = {"The verifier under review": rule} if rule.checks else {}
        broke: list[int] = []
        if latest := self._written[step - 1]:
            name = min(latest, key=lambda name: mistakes(self._pool, latest[name]).sum())
            if set(latest[name].checks) != set(rule.checks):
                rules[name] = latest[name]
                broke = self.errors_to_show(mistakes(self._pool, latest[name]) & ~parent.wrong)

        # First what the last step's best file broke, then errors, among rows to keep right.
        kinds = self._uncovered_kinds(parent.wrong)
        among = {row for rows in kinds.values() for row in rows} or set(self._open)
        errors = among.intersection(self.errors_to_show(parent.wrong) if rule.checks else ())
        chosen = self._spread(rule, step, broke, _BROKEN)
        chosen += self._spread(rule, step, errors, _ERRORS)
        others = among.difference(errors, broke, self.flagged)
        for place, row in enumerate(self._spread(rule, step, others, _SAMPLE - len(chosen))):
            chosen.insert(2 + 3 * place, row)

        code = [text for each in rules.values() for c in each.checks for text in self._code(c)]
        work = {
            "## The checks so far": "\n\n".join(dict.fromkeys(code)),
            "## A critic's diagnosis, for you to weigh": self._critiques.get(step, ""),
        }
        holes = [] if job == "seed" or kinds else self._trials.holes(rule)
        details = {
            "## Where the search stands": self._feedback.standing(graph.best.candidate.rule, rule),
            KINDS: "\n".join(kinds),
            HOLES: "\n".join(trim(hole, _LONGEST_HOLE) for hole in holes),
            "## How earlier files did, with labels counted on open rows": "\n".join(self.attempts),
        }
        examples = self._feedback.examples(chosen, rules)
        return Situation(self._background, job, work, details | self.broken, examples)

    def _uncovered_kinds(self, wrong: Flags) -> dict[str, list[int]]:
        """A line on each of a rubric's commonest kinds that the rule misses, with its rows."""
        kinds = defaultdict(list)
        for row in self._open if self._background.has_rubric else ():
            kinds[self._pool.rows[row].record["kind"]].append(row)
        lines: dict[str, list[int]] = {}
        for kind, rows in sorted(kinds.items(), key=lambda entry: -len(entry[1])):
            met = self._pool.labels[rows] == 1
            if len(lines) < _KINDS and (met.all() or macro_f1(met, met != wrong[rows]) < _DECIDED):
                lines[f"{kind} ({len(rows)} open rows, {met.sum()} met)"] = rows
        return lines

    def _spread(self, rule: Rule, step: int, rows: Iterable[int], count: int) -> list[int]:
        """Rows that no earlier step showed come first, and the labels in turn.

        Among those, new groups lead, and then new kinds: of criterion, of which checks are low or
        None, and of the output's length.
        """
        columns = [self._pool.column(check).honest for check in rule.checks]
        sides = [np.sign(values - np.nanmean(values)) for values in columns]
        left: dict[int, list[Hashable]] = {}
        for number in sorted(rows):
            row = self._pool.rows[number]
            kind = str([row.label, row.record.get("kind"), *(side[number] for side in sides)])
            left[number] = [row.label, row.group, kind, (kind, len(row.output).bit_length())]
        taken: Counter[Hashable] = Counter()

        def staleness(row: int) -> list[int]:
            return [self.seen.get(row, step) < step, *(taken[trait] for trait in left[row])]

        chosen: list[int] = []
        while left and len(chosen) < count:
            chosen.append(min(left, key=staleness))
            taken.update(left.pop(chosen[-1]))
        return chosen

    def _code(self, check: Check) -> Iterator[str]:
        """A check and its helpers, without the toolkit's code.

        A file that was fitted to labels is fitted again, without the hidden rows. Otherwise a model
        could copy its mined phrases, and be judged on the rows that they came from.
        """
        module, column = check.symbol.module, self._pool.column(check)
        if refit := next(e.proposal.refit for e in self._pool.entries if column in e.columns):
            module = Module(refit([self._pool.rows[row] for row in self._open]))
        own = [part for part in reach([Symbol(module, check.name)]) if part.module is module]
        used = {name for part in own for name in part.uses}
        yield f"# From {check.proposal} ({check.origin})"
        if helpers := sorted(name for name in used if module.home_of(name) not in (module, None)):
            yield f"from autopyverifier.toolkit import {', '.join(helpers)}"
        yield from (part.text for part in own)
