"""The model's search: seeds, then critic-and-refiner steps over a graph of verifiers.

A resumed search runs the same loop, and takes its replies from the journal while there are any.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from autopyverifier.learning._authors import Author, Draft, OutOfTokens
from autopyverifier.learning._exchanges import Exchange, Exchanges
from autopyverifier.learning._feedback import Feedback
from autopyverifier.learning._settings import Settings
from autopyverifier.propose import Proposal
from autopyverifier.propose.model import (
    Broken,
    Prompt,
    Situation,
    critic_prompt,
    declines,
    describe_fields,
    read_reply,
    repair_prompt,
    writing_prompt,
)
from autopyverifier.rows import assign_folds
from autopyverifier.search import (
    Candidate,
    Column,
    Graph,
    Node,
    Pool,
    compose,
    distinct_on,
    mistakes,
    remembers,
)

_BRIEF_SAMPLES = 3  # A brief prompt asks for one check, so it is sent several times.
_LEAST_PATIENCE = 3
_LEAST_GAIN = 0.001
_STANDARD_ERRORS = 1.5
_MOST_RECENT_CHECKS = 8


class Search:
    """Adds a model's checks to the pool.

    Half of the fitting groups are hidden from every prompt. Only they decide between verifiers, so
    a check gains nothing by remembering the rows that its author saw.
    """

    def __init__(
        self,
        pool: Pool,
        settings: Settings,
        journal: Exchanges,
        author: Author,
        notify: Callable[[str], None],
    ) -> None:
        self._pool, self._settings, self._options = pool, settings, settings.search
        self._author, self._notify = author, notify
        self.journal = journal
        self.hidden = np.array(assign_folds(pool.rows, 2, pool.seed)) == 0
        for exchange in journal.answered:  # Another release may have dealt the halves differently.
            self.hidden[list(exchange.shown)] = False
        self.graph = Graph(pool, self.hidden)
        self.steps = 0
        self.stopped = "unfinished"
        self._given = pool.usable()
        self._feedback = Feedback(pool, self.hidden)
        self._fields = describe_fields(pool.rows)
        self._written: list[Column] = []
        self._modest: list[Candidate] = []
        """Files that did no better on the rows that their author had seen than on hidden ones."""
        self._recent: list[Column] = []
        self._files: dict[str, str] = {}
        """Each source that the model wrote, and its name."""
        self._composed: dict[tuple[Column, ...], Candidate] = {}
        self._seen: set[int] = set()
        self._attempts: list[str] = []
        self._broken: list[Broken] = []

    def run(self) -> None:
        """Search until there is a reason to stop. If this raises, the work so far still counts."""
        self._recombine("start", 0)
        objectives = [self.graph.best.candidate.objective]
        try:
            for step in range(self._options.budget + 1):
                if not self._is_journalled(step) and (reason := self._reason_to_stop(objectives)):
                    self.stopped = reason
                    return
                self._step(step)
                self.steps = step
                best = self.graph.best.candidate
                objectives.append(best.objective)
                self._notify(
                    f"{f'Step {step} of {self._options.budget}' if step else 'Seeds'}: best "
                    f"macro-F1 {best.macro_f1:.3f} on rows that the model is not shown."
                )
            self.stopped = "budget"
        except OutOfTokens:
            self.stopped = "token cap"

    def columns(self) -> list[Column]:
        """What the final rule may use: of the model's checks, those that the hidden rows chose.

        That rule is fitted on all the fitting rows, where any other check could shine by memory.
        Half the rows rank close rivals poorly, so those with no sign of memory are let in too.
        """
        candidates = self._candidates()
        if not self._written:
            return candidates
        best = self.graph.best.candidate
        noise = math.sqrt(best.macro_f1 * (1 - best.macro_f1) / self.hidden.sum())
        floor = best.objective - _STANDARD_ERRORS * noise
        rivals = [best, *(rival for rival in self._modest if rival.objective >= floor)]
        chosen = {check for c in (self._best_of(candidates), *rivals) for check in c.rule.checks}
        return [c for c in candidates if c.check.origin != "model" or c.check in chosen]

    def _reason_to_stop(self, objectives: Sequence[float]) -> str | None:
        best = self.graph.best
        if best.candidate.macro_f1 == 1 and not best.wrong.any():
            return "perfect score"
        patience = max(_LEAST_PATIENCE, math.ceil(self._options.budget / 2))
        if len(objectives) > patience + 1 and best.candidate.rule.checks:
            return "plateau" if objectives[-1] - objectives[-1 - patience] < _LEAST_GAIN else None
        return None

    def _is_journalled(self, step: int) -> bool:
        return any(exchange.step >= step for exchange in self.journal.answered)

    def _step(self, step: int) -> None:
        role = "refiner" if step else "seed"
        earlier = self.journal.get(step, "critic") or self.journal.get(step, role)
        parent = self.graph.nodes.get(earlier.parent if earlier else "") or self.graph.select()
        parent.visits += bool(step)
        situation = self._situation(parent, step)
        critique = ""
        if step and parent.candidate.rule.checks:
            wanted = "critic" in self._options.models and not self.journal.get(step, role)
            critic = self._ask(
                step, "critic", parent, lambda n: critic_prompt(situation(), n), wanted
            )
            critique = (critic and critic.reply) or ""
        self._broken, self._recent = [], []

        def draft(context_size: int) -> Prompt:
            return writing_prompt(situation(), context_size, critique)

        first = self._write(step, role, parent, draft, True)
        is_free = not self._options.ask  # A person is asked once a step.
        for sample in range(2, _BRIEF_SAMPLES + 1) if first and first.is_brief else ():
            self._write(step, f"{role}-{sample}", parent, draft, is_free)
        broken = list(self._broken)
        if broken and self._write(
            step, "repair", parent, lambda n: repair_prompt(situation(), broken, n), is_free
        ):
            del self._broken[: len(broken)]
        self._recombine(f"step {step}" if step else "seeds", step)

    def _ask(
        self, step: int, role: str, parent: Node, draft: Draft, wanted: bool
    ) -> Exchange | None:
        """The journal's reply. Failing that, a new one, unless the search has already moved on."""
        exchange = self.journal.get(step, role)
        if exchange is None or exchange.reply is None:
            is_extra = role not in ("seed", "refiner")
            if not wanted or (is_extra and self._is_journalled(step + 1)):
                return None
            exchange = self._author.answer(step, role, parent.key, draft)
        self._seen.update(exchange.shown)
        return exchange

    def _write(
        self, step: int, role: str, parent: Node, draft: Draft, wanted: bool
    ) -> Exchange | None:
        exchange = self._ask(step, role, parent, draft, wanted)
        if exchange is None:
            return None
        reply, stem = exchange.reply or "", f"{step:02}-{role}"
        sources = read_reply(reply, list(self._files))
        if not sources and not declines(reply):
            fault = "The reply held no `def check_NAME(query, output, context)`."
            self._broken.append(Broken(stem, reply, fault))
        for letter, source in zip("abcdefgh", sources, strict=False):
            name = f"{stem}-{letter}.py"
            if self._files.setdefault(source, name) == name:
                self._try(Proposal(name, source, "model"), step, parent)
            else:
                self._attempts.append(f"- {name}: the same as {self._files[source]}.")
        return exchange

    def _try(self, proposal: Proposal, step: int, parent: Node) -> None:
        (entry,) = self._pool.add([proposal])
        if fault := self._feedback.fault(entry):
            self._broken.append(Broken(proposal.name, proposal.source, fault))
        for column in entry.columns:
            if not column.dropped and remembers(self._pool, column, self._seen, self.hidden):
                column.dropped = "it fits the rows that were shown far better than unseen ones"
        usable = [column for column in entry.columns if not column.dropped]
        if not usable:
            why = " ".join((fault or str(entry.columns[0].dropped)).split())
            self._attempts.append(f"- {proposal.name}: unusable. {why[:300]}")
            return
        self._written += usable
        self._recent += usable
        alone = self._best_of(distinct_on(usable, self.hidden))
        self.graph.add(alone, proposal.name, step, [parent] if step else [])
        wrong = mistakes(self._pool, alone.rule)
        if not self._seen or wrong[list(self._seen)].mean() >= wrong[self.hidden].mean():
            self._modest.append(alone)
        inherited = [self._pool.column(check) for check in parent.candidate.rule.checks]
        joined = alone
        if inherited:
            joined = self._best_of(distinct_on([*inherited, *usable], self.hidden))
        self._attempts.append(self._feedback.attempt(entry, alone, parent, joined))

    def _recombine(self, name: str, step: int) -> None:
        """Compose the whole pool. The parents are the nodes whose checks the result took."""
        candidate = self._best_of(self._candidates())
        nodes = self.graph.nodes.values()
        donors = [
            next((node for node in nodes if check in node.candidate.rule.checks), None)
            for check in candidate.rule.checks
        ]
        self.graph.add(candidate, name, step, filter(None, donors))

    def _candidates(self) -> list[Column]:
        others = [column for column in self._pool.usable() if column.check.origin != "model"]
        given = [c for c in dict.fromkeys([*self._given, *others]) if not c.dropped]
        written = [column for column in self._written if not column.dropped]
        return list(dict.fromkeys([*given, *distinct_on([*given, *written], self.hidden)]))

    def _best_of(self, columns: Sequence[Column]) -> Candidate:
        if (key := tuple(columns)) not in self._composed:
            self._composed[key] = compose(self._pool, self._settings.max_checks, key, self.hidden)[
                0
            ]
        return self._composed[key]

    def _situation(self, parent: Node, step: int) -> Callable[[], Situation]:
        """The search as it is now. Describing it takes time, which a journalled step is spared."""
        rule, best, good = parent.candidate.rule, self.graph.best, int(self._pool.labels.sum())
        recent, seen = self._recent[:_MOST_RECENT_CHECKS], frozenset(self._seen)
        attempts, broken = tuple(self._attempts), tuple(self._broken)
        feedback, is_review = self._feedback, bool(step and rule.checks)
        return cache(
            lambda: Situation(
                task=self._settings.task,
                good=good,
                bad=len(self._pool.rows) - good,
                max_checks=self._settings.max_checks,
                fields=self._fields,
                examples=feedback.review(parent, recent, seen)
                if is_review
                else feedback.sample(parent, seen),
                is_review=is_review,
                standing=feedback.standing(best, parent) if rule.checks else "",
                code=feedback.code(rule.checks),
                attempts=attempts,
                broken=broken,
                holes=feedback.holes(rule) if is_review else (),
            )
        )
