"""The proposer that asks a model, and the record of its search."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from autopyverifier._arrays import Flags
from autopyverifier.llm import ModelError, Usage
from autopyverifier.propose import Proposal
from autopyverifier.propose.model import (
    Author,
    Background,
    Exchanges,
    Models,
    Person,
    SearchSettings,
    Split,
    Unfinished,
    fingerprint,
    try_command,
    unfinished,
)
from autopyverifier.rows import Row
from autopyverifier.search._graph import Node
from autopyverifier.search._pool import Pool
from autopyverifier.search.refine._briefing import Briefing
from autopyverifier.search.refine._loop import Loop
from autopyverifier.search.refine._trials import Probes, Trials

_GRAPH_FORMAT = 1
_ENDINGS = {
    "budget": "The budget is spent. A larger --budget continues the search.",
    "token cap": "The next call would pass the token cap. A larger --max-tokens continues.",
    "plateau": "The last steps gained nothing. A larger --budget waits longer.",
    "perfect score": "The verifier is right on every fitting row, so the search is over.",
    "no errors to show": "No error is left that the model may see, so the search is over.",
}


@dataclass(frozen=True)
class FlaggedLabel:
    """A label that the model holds to be wrong. It still counts as it was given."""

    row: Row
    reason: str


@dataclass(frozen=True)
class SearchResult:
    """What a model's search did, over all its runs. By default, that there was none."""

    models: Mapping[str, list[str]] = field(default_factory=dict)
    """By role."""
    tokens: Usage | None = None
    steps: int = 0
    replies: int = 0
    stopped: str | None = None
    """Why, in a word or two."""
    flagged: tuple[FlaggedLabel, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    """For the verifier's folder: the replies, the files found in them, and the graph."""
    interruption: ModelError | None = None
    """What cut it short."""


@dataclass
class ModelProposer:
    """Has a model improve on what is in the pool, so it comes after the other proposers."""

    pool: Pool
    task: str
    settings: SearchSettings
    max_checks: int
    split: Split
    out: Path | None
    """Where the journal is."""
    force: bool
    """Whether to set aside a journal that was written for other rows."""
    probes: Probes
    notify: Callable[[str], None]
    result: SearchResult = field(default_factory=SearchResult, init=False)

    def propose(self, rows: Sequence[Row]) -> list[Proposal]:
        """The model's files, for the pool's `rows`.

        The pool has already run them, and has dropped the checks that were not chosen.
        """
        if not self.settings.is_wanted:
            return []
        pool = self.pool
        data = fingerprint(rows, self.task, pool.seed)
        journal = Exchanges(self.out, data, self.split, self.force, self.notify)
        hidden = self._hide_half(journal)
        author, command = self._author(journal, hidden)
        background = Background(self.task, rows, self.max_checks, command)
        trials = Trials(pool, hidden, self.max_checks, self.probes)
        briefing = Briefing(pool, hidden, background, trials.holes)
        loop = Loop(trials, briefing, author, journal, self.settings, self.notify)
        stopped, interruption = "unfinished", None
        try:
            stopped = loop.run()
            self.notify(_ENDINGS[stopped])
        except ModelError as error:
            interruption = error
        if trials.is_empty:
            raise _without_checks(interruption) from interruption
        trials.drop_unchosen()
        flagged = [FlaggedLabel(rows[row], why) for row, why in briefing.flagged.items()]
        self.result = SearchResult(
            models=journal.models,
            tokens=journal.usage,
            steps=loop.steps,
            replies=len(journal.answered),
            stopped=stopped,
            flagged=tuple(flagged),
            files=journal.files() | _files(trials),
            interruption=interruption,
        )
        return trials.proposals

    def _hide_half(self, journal: Exchanges) -> Flags:
        hidden: Flags = np.array(self.split.halves(self.pool.rows, self.pool.seed)) == 0
        for exchange in journal.answered:  # Another release may have dealt the halves differently.
            hidden[list(exchange.shown)] = False
        return hidden

    def _author(self, journal: Exchanges, hidden: Flags) -> tuple[Author, str]:
        """Who answers the prompts, and the command with which they can try a draft, if any."""
        if not self.settings.ask or self.out is None:
            return Models(self.settings, journal, self.pool.seed, self.notify), ""
        open_rows = dict(compress(enumerate(self.pool.rows), ~hidden))
        person = Person(self.out, journal, self.settings.context_size, open_rows)
        return person, try_command(self.out, self.pool.sandbox.allow_exec)


def _without_checks(interruption: ModelError | None) -> Unfinished:
    if interruption:
        return unfinished(interruption, None, None)
    return Unfinished(
        "The model wrote no usable check. Try a larger --budget or a stronger model, or drop "
        "--no-builtin."
    )


def _files(trials: Trials) -> dict[str, bytes]:
    files = {f"search/proposals/{p.name}": p.source.encode() for p in trials.proposals}
    lines = [json.dumps(_describe(node)) + "\n" for node in trials.graph.nodes.values()]
    return files | {"search/graph.jsonl": "".join(lines).encode()}


def _describe(node: Node) -> dict[str, Any]:
    candidate = node.candidate
    return {
        "format": _GRAPH_FORMAT,
        "id": node.key,
        "name": node.name,
        "step": node.step,
        "parents": [parent.key for parent in node.parents],
        "visits": node.visits,
        "feasible": node.feasible,
        "kind": candidate.rule.kind,
        "checks": [f"{check.proposal}:{check.name}" for check in candidate.rule.checks],
        "macro_f1": round(candidate.macro_f1, 4),
        "size": round(candidate.size, 1),
        "objective": round(node.objective, 4),
    }
