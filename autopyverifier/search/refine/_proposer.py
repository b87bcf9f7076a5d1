"""The proposer that asks a model, and the record of its search."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from autopyverifier.llm import ModelError
from autopyverifier.propose.model import (
    Author,
    Background,
    Exchanges,
    Models,
    Person,
    SearchSettings,
    Unfinished,
    try_command,
    unfinished,
)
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
class SearchResult:
    """What a model's search did, over all its runs. By default, that there was none."""

    card: dict[str, Any] = field(default_factory=dict)
    """The card's `models`, `tokens`, `search` and `flagged`."""
    files: dict[str, bytes] = field(default_factory=dict)
    """For the verifier's folder: the replies, the files found in them, and the graph."""
    interruption: ModelError | None = None
    """What cut it short."""


def refine(
    pool: Pool,
    background: Background,
    settings: SearchSettings,
    journal: Exchanges,
    probes: Probes,
    notify: Callable[[str], None],
) -> SearchResult:
    """Have a model improve on what is in the pool. Those of its checks that lose are dropped."""
    hidden = np.array(journal.split.halves(pool.rows, pool.seed)) == 0
    for exchange in journal.answered:  # Another release may have dealt the halves differently.
        hidden[list(exchange.shown)] = False
    author: Author = Models(settings, journal, pool.seed, notify)
    if settings.ask and journal.out:
        open_rows = dict(compress(enumerate(pool.rows), ~hidden))
        author = Person(journal.out, journal, settings.context_size, open_rows)
        command = try_command(journal.out, pool.sandbox.allow_exec)
        background = replace(background, try_command=command)
    trials = Trials(pool, hidden, background.max_checks, probes)
    briefing = Briefing(pool, hidden, background, trials.holes)
    loop = Loop(trials, briefing, author, journal, settings, notify)
    stopped, interruption = "unfinished", None
    try:
        stopped = loop.run()
        notify(_ENDINGS[stopped])
    except ModelError as error:
        interruption = error
    if trials.is_empty and interruption:
        raise unfinished(interruption, None, None) from interruption
    if trials.is_empty:
        raise Unfinished(
            "The model wrote no usable check. Try a larger --budget or a stronger model, or drop "
            "--no-builtin."
        )
    if not background.has_rubric:  # Otherwise each kind of criterion will choose its own check.
        trials.drop_unchosen()
    card = {
        "models": journal.models,
        "tokens": asdict(journal.usage),
        "search": {"steps": loop.steps, "replies": len(journal.answered), "stopped": stopped},
        "flagged": {pool.rows[row].where: why for row, why in briefing.flagged.items()},
    }
    return SearchResult(card, journal.files() | _files(trials), interruption)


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
