"""The model's search: seeds, then critic-and-refiner steps over a graph of verifiers.

A resumed search runs the same loop, and takes its replies from the journal while there are any.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from string import ascii_lowercase

from autopyverifier.propose import Proposal
from autopyverifier.propose.model import (
    Exchange,
    Exchanges,
    Models,
    Person,
    SearchSettings,
    declines,
    read_reply,
)
from autopyverifier.search._graph import Node
from autopyverifier.search.refine._briefing import Briefing
from autopyverifier.search.refine._trials import LEAST_GAIN, Trials

_LEAST_PATIENCE = 3


@dataclass
class Loop:
    """Asks for files, has them tried, and tells their author what came of it."""

    trials: Trials
    briefing: Briefing
    author: Models | Person
    journal: Exchanges
    settings: SearchSettings
    notify: Callable[[str], None]
    objectives: list[float] = field(default_factory=list)
    """The best after the seeds, and after each step."""
    names: dict[str, str] = field(default_factory=dict)
    """The name of each file that the model wrote, by its source."""

    def run(self) -> str:
        """Search, and say why it stopped. If this raises, the work so far still counts."""
        self.trials.recombine("start", 0)
        while True:
            step = len(self.objectives)
            # No step that was paid for is undone, not even by a lower budget.
            if not self.journal.reaches(step) and (reason := self._reason_to_stop(step)):
                return reason
            self._step(step)
            best, hidden = self.trials.graph.best, self.trials.hidden
            self.objectives.append(best.objective)
            title = f"Step {step} of {self.settings.budget}" if step else "Seeds"
            self.notify(
                f"{title}: the best verifier is wrong on {sum(best.wrong & hidden)} of the "
                f"{sum(hidden)} rows that the model is not shown."
            )

    def _reason_to_stop(self, step: int) -> str | None:
        best, budget = self.trials.graph.best, self.settings.budget
        checks = best.candidate.rule.checks
        # Stand-ins can agree with every label and still be wrong, which is what a model is for.
        is_sound = not all(check.stand_in for check in checks)
        # Built-in checks were searched for until they fitted, so the model has its say once.
        if is_sound and (step or any(check.origin != "built-in" for check in checks)):
            if not best.wrong.any():
                return "perfect score"
            if step and not self.briefing.errors_to_show(best.wrong):
                return "no errors to show"
        if step > budget:
            return "budget"
        patience = max(_LEAST_PATIENCE, math.ceil(budget / 2))
        earlier = self.objectives[:-patience]
        if checks and earlier and best.objective - earlier[-1] < LEAST_GAIN:
            return "plateau"
        return None

    def _step(self, step: int) -> None:
        graph, journal = self.trials.graph, self.journal
        role = "refiner" if step else "seed"
        # A step in the journal improves the node that its prompt showed.
        begun = journal.get(step, "critic") or journal.get(step, role)
        parent = (begun and graph.nodes.get(begun.parent)) or graph.select()
        ask = partial(self._ask, step, parent)
        if step:
            parent.visits += 1
            has_critic = "critic" in self.settings.models and not begun
            ask("critic", has_critic and bool(parent.candidate.rule.checks))
        first = ask(role, True)
        # A person is asked once a step, and nobody about a step that the search has left behind.
        may_ask_again = not (self.settings.ask or journal.reaches(step + 1))
        if first.is_brief:  # It asked for only one check.
            ask(f"{role}-2", may_ask_again)
            ask(f"{role}-3", may_ask_again)
        if self.briefing.broken:
            ask("repair", may_ask_again)
        self.trials.recombine(f"step {step}" if step else "seeds", step)

    def _ask(self, step: int, parent: Node, role: str, is_wanted: bool) -> Exchange:
        """Act on the journal's reply or, failing that and if it is wanted, on a new one."""
        question = Exchange(step, role, parent.key)
        exchange = self.journal.get(step, role) or question
        if exchange.reply is None and is_wanted:
            exchange = self.author.answer(question, self.briefing.situation(question))
        if exchange.reply is not None:
            self.briefing.hear(exchange, exchange.reply)
            if role != "critic":
                self._try_files(f"{step:02}-{role}", exchange.reply, step, parent)
        return exchange

    def _try_files(self, stem: str, reply: str, step: int, parent: Node) -> None:
        sources = read_reply(reply, list(self.names))
        if not sources and not declines(reply):
            fault = "The reply held no `def check_NAME(query, output, context)`."
            self.briefing.send_back(stem, reply, fault)
        for letter, source in zip(ascii_lowercase, sources, strict=False):
            name = f"{stem}-{letter}.py"
            twin = self.names.setdefault(source, name)
            if twin != name:
                self.briefing.attempts.append(f"{name}: the same as {twin}.")
                continue
            proposal = Proposal(name, source, "model")
            trial = self.trials.add(proposal, step, parent, list(self.briefing.seen))
            self.briefing.add_trial(trial, step)
            for check, why in trial.slow.items():
                self.notify(f"{check.name} of {name} is too slow: {why}.")
