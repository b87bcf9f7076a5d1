"""The proposer that asks a model, and the record of its search."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from autopyverifier.errors import RunError
from autopyverifier.llm import ModelError
from autopyverifier.propose.model import (
    Background,
    Exchanges,
    Models,
    OutOfTokens,
    Person,
    SearchSettings,
    unfinished,
)
from autopyverifier.search._graph import Node
from autopyverifier.search._pool import Pool
from autopyverifier.search.refine._briefing import Briefing
from autopyverifier.search.refine._loop import Loop
from autopyverifier.search.refine._trials import Probes, Trials

_ENDINGS = {
    "budget": "The budget is spent. A larger --budget continues the search.",
    "token cap": "The next call would pass the token cap. A larger --max-tokens continues.",
    "plateau": "The last steps gained nothing. A larger --budget waits longer.",
    "perfect score": "The verifier is right on every fitting row, so the search is over.",
    "no errors to show": "No error is left that the model may see, so the search is over.",
    "unfinished": "The model failed, so the search stops here.",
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
    author: Models | Person = Models(settings, journal, pool.seed, notify)
    if settings.ask and journal.out:
        rows = dict(compress(enumerate(pool.rows), ~hidden))
        author = Person(journal.out, journal, settings.context_size, rows, pool.sandbox.allow_exec)
    trials = Trials(pool, hidden, background.max_checks, probes)
    briefing = Briefing(trials, background)
    loop = Loop(trials, briefing, author, journal, settings, notify)
    interruption = None
    try:
        stopped = loop.run()
    except OutOfTokens:
        stopped = "token cap"
    except ModelError as error:
        stopped, interruption = "unfinished", error
    notify(_ENDINGS[stopped])
    if trials.is_empty:
        if interruption:
            raise unfinished(interruption, None, None) from interruption
        raise RunError(
            "The model wrote no usable check. Try a larger --budget or a stronger model, or drop "
            "--no-builtin."
        )
    if not background.has_rubric:  # Otherwise each kind of criterion will choose its own check.
        trials.drop_unchosen()

    models: dict[str, list[str]] = {}
    for job, model in sorted({(exchange.job, exchange.model) for exchange in journal.answered}):
        models.setdefault(job, []).append(model)
    steps = len(loop.objectives[1:])
    card = {
        "models": models,
        "tokens": asdict(journal.usage),
        "search": {"steps": steps, "replies": len(journal.answered), "stopped": stopped},
        "flagged": {pool.rows[row].where: why for row, why in briefing.flagged.items()},
    }
    files = dict(map(journal.file, journal.answered))
    files |= {f"search/proposals/{name}": source.encode() for source, name in loop.names.items()}
    graph = "".join(json.dumps(_describe(node)) + "\n" for node in trials.graph.nodes.values())
    return SearchResult(card, files | {"search/graph.jsonl": graph.encode()}, interruption)


def _describe(node: Node) -> dict[str, Any]:
    candidate = node.candidate
    return {
        "format": 1,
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
