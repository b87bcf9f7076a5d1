"""The model's search: seeds, then critic-and-refiner steps over a graph of verifiers.

A resumed search runs the same loop, and takes its replies from the journal while there are any.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from string import ascii_lowercase

from autopyverifier.propose import Proposal
from autopyverifier.propose.model import (
    Author,
    Exchange,
    Exchanges,
    OutOfTokens,
    Prompt,
    SearchSettings,
    WritePrompt,
    critic_prompt,
    declines,
    read_flags,
    read_reply,
    repair_prompt,
    writing_prompt,
)
from autopyverifier.search._graph import Node
from autopyverifier.search.refine._briefing import Briefing
from autopyverifier.search.refine._trials import LEAST_GAIN, Trials

_BRIEF_SAMPLES = 3  # A brief prompt asks for one check, so it is sent several times.
_LEAST_PATIENCE = 3


class Loop:
    """Asks for files, has them tried, and tells their author what came of it."""

    def __init__(
        self,
        trials: Trials,
        briefing: Briefing,
        author: Author,
        journal: Exchanges,
        settings: SearchSettings,
        notify: Callable[[str], None],
    ) -> None:
        self.steps = 0
        self._trials, self._graph, self._briefing = trials, trials.graph, briefing
        self._author, self._journal = author, journal
        self._settings, self._notify = settings, notify
        self._names: dict[str, str] = {}
        """The name of each file that the model wrote, by its source."""

    def run(self) -> str:
        """Search, and say why it stopped. If this raises, the work so far still counts."""
        self._trials.recombine("start", 0)
        objectives = [self._graph.best.objective]
        for step in count():
            # A lower budget never undoes steps that were paid for.
            if step > self._settings.budget and not self._journal.reaches(step):
                break
            reason = self._nothing_to_mend() or self._plateau(objectives)
            if reason and not self._journal.reaches(step):
                return reason
            try:
                self._step(step)
            except OutOfTokens:
                return "token cap"
            self.steps = step
            objectives.append(self._graph.best.objective)
            title = f"Step {step} of {self._settings.budget}" if step else "Seeds"
            self._notify(f"{title}: {self._briefing.progress(self._graph.best)}")
        return self._nothing_to_mend() or "budget"

    def _nothing_to_mend(self) -> str | None:
        best = self._graph.best
        checks, was_asked = best.candidate.rule.checks, bool(self._briefing.seen)
        # Stand-ins can agree with every label and still be wrong, which is what a model is for.
        if all(check.stand_in for check in checks):
            return None
        # Built-in checks were searched for until they fitted, so the model has its say once.
        if not was_asked and all(check.origin == "built-in" for check in checks):
            return None
        if not best.wrong.any():
            return "perfect score"
        if was_asked and not self._briefing.errors_to_show(best.wrong):
            return "no errors to show"
        return None

    def _plateau(self, objectives: Sequence[float]) -> str | None:
        patience = max(_LEAST_PATIENCE, math.ceil(self._settings.budget / 2))
        if len(objectives) <= patience + 1 or not self._graph.best.candidate.rule.checks:
            return None
        return "plateau" if objectives[-1] - objectives[-1 - patience] < LEAST_GAIN else None

    def _step(self, step: int) -> None:
        role = "refiner" if step else "seed"
        parent = self._parent(step, role)
        # Describing the search takes time, which a step that is in the journal is spared.
        situation = cache(self._briefing.begin_step(step, parent, self._graph.best))
        critique = ""
        if step and parent.candidate.rule.checks:
            wanted = "critic" in self._settings.models and not self._journal.get(step, role)
            critic = self._ask(
                step, "critic", parent, lambda size: critic_prompt(situation(), size), wanted
            )
            critique = (critic and critic.reply) or ""

        def write(size: int) -> Prompt:
            return writing_prompt(situation(), size, critique)

        first = self._ask_for_files(step, role, parent, write, wanted=True)
        may_ask_again = not self._settings.ask  # A person is asked once a step.
        if first and first.is_brief:
            for sample in range(2, _BRIEF_SAMPLES + 1):
                self._ask_for_files(step, f"{role}-{sample}", parent, write, may_ask_again)
        broken = list(self._briefing.broken)

        def repair(size: int) -> Prompt:
            return repair_prompt(self._briefing.background, broken, size)

        if broken and self._ask_for_files(step, "repair", parent, repair, may_ask_again):
            del self._briefing.broken[: len(broken)]
        self._trials.recombine(f"step {step}" if step else "seeds", step)

    def _parent(self, step: int, role: str) -> Node:
        """The node to improve. For a step in the journal, the one that its prompt showed."""
        earlier = self._journal.get(step, "critic") or self._journal.get(step, role)
        parent = self._graph.nodes.get(earlier.parent) if earlier else None
        parent = parent or self._graph.select()
        if step:
            parent.visits += 1
        return parent

    def _ask(
        self, step: int, role: str, parent: Node, write: WritePrompt, wanted: bool
    ) -> Exchange | None:
        """The journal's reply. Failing that, a new one, unless the search has already moved on."""
        exchange = self._journal.get(step, role)
        if exchange is None or exchange.reply is None:
            is_extra = role not in ("seed", "refiner")
            if not wanted or (is_extra and self._journal.reaches(step + 1)):
                return None
            exchange = self._author.answer(step, role, parent.key, write)
        self._briefing.seen.update(exchange.shown)
        self._briefing.flag(read_flags(exchange.reply or ""))
        return exchange

    def _ask_for_files(
        self, step: int, role: str, parent: Node, write: WritePrompt, wanted: bool
    ) -> Exchange | None:
        exchange = self._ask(step, role, parent, write, wanted)
        if exchange is None:
            return None
        reply, stem = exchange.reply or "", f"{step:02}-{role}"
        sources = read_reply(reply, list(self._names))
        if not sources and not declines(reply):
            self._briefing.add_empty_reply(stem, reply)
        for letter, source in zip(ascii_lowercase, sources, strict=False):
            self._try(Proposal(f"{stem}-{letter}.py", source, "model"), step, parent)
        return exchange

    def _try(self, proposal: Proposal, step: int, parent: Node) -> None:
        if twin := self._names.get(proposal.source):
            self._briefing.add_repeat(proposal.name, twin)
            return
        self._names[proposal.source] = proposal.name
        trial = self._trials.add(proposal, step, parent, self._briefing.seen)
        self._briefing.add_trial(trial)
        for check, why in trial.slow.items():
            self._notify(f"{check.name} of {proposal.name} is too slow: {why}.")
