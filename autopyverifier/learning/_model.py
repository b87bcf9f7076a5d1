"""Where a model's search meets the rest of `learn`: its start, its end and its records."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autopyverifier.errors import RunError
from autopyverifier.learning._authors import Models, Person, Unfinished
from autopyverifier.learning._exchanges import FORMAT_1_SPLIT, Exchanges, Split, fingerprint
from autopyverifier.learning._journal import json_lines
from autopyverifier.learning._loop import Search
from autopyverifier.learning._settings import Settings
from autopyverifier.llm import ModelError
from autopyverifier.search import Pool
from autopyverifier.verifier import Verifier

_ENDINGS = {
    "budget": "The budget is spent. A larger --budget continues the search.",
    "token cap": "The next call would pass the token cap. A larger --max-tokens continues.",
    "plateau": "The last steps gained nothing. A larger --budget waits longer.",
    "perfect score": "The verifier is right on every fitting row, so the search is over.",
}


def run_search(
    pool: Pool, settings: Settings, notify: Callable[[str], None], split: Split = FORMAT_1_SPLIT
) -> tuple[Search, RunError | None]:
    """The search, and what cut it short. Raises if there is no check to build a verifier from."""
    options, out = settings.search, settings.out
    data = fingerprint(pool.rows, settings.task, settings.seed)
    journal = Exchanges(out, data, split, settings.force, notify)
    if journal.answered:
        authors = ", ".join(dict.fromkeys(exchange.model for exchange in journal.answered))
        notify(f"Replies already in the journal: {len(journal.answered)} ({authors}).")
    author = (
        Person(out, journal, options.context_size)
        if options.ask and out
        else Models(options, journal, settings.seed, notify)
    )
    search = Search(pool, settings, journal, author, notify)
    try:
        search.run()
    except ModelError as error:
        if not pool.usable():
            raise unfinished(error, None, None) from error
        return search, error
    notify(_ENDINGS[search.stopped])
    if not pool.usable() and not settings.builtin:
        raise Unfinished(
            "The model wrote no usable check. Try a larger --budget or a stronger model, or drop "
            "--no-builtin."
        )
    return search, None


def unfinished(cause: RunError, verifier: Verifier | None, out: Path | None) -> Unfinished:
    """The error that tells the user what happened, and what is safe."""
    kept = f"The best verifier so far is in {out}. " if out else ""
    error = Unfinished(f"{cause}\n{kept}Run the same command again to go on from here.")
    error.verifier = verifier
    return error


def search_card(search: Search) -> dict[str, Any]:
    """The card's fields about the search. Tokens are those of all its runs together."""
    answered = sorted(search.journal.answered, key=lambda exchange: exchange.step)
    models: dict[str, list[str]] = {}
    for role, model in dict.fromkeys((e.role.partition("-")[0], e.model) for e in answered):
        models.setdefault(role, []).append(model)
    return {
        "models": models,
        "tokens": asdict(search.journal.usage),
        "search": {"steps": search.steps, "replies": len(answered), "stopped": search.stopped},
    }


def search_files(search: Search, pool: Pool) -> dict[str, bytes]:
    """The replies, the files found in them, and the graph."""
    written = [entry.proposal for entry in pool.entries if entry.proposal.origin == "model"]
    return {
        **search.journal.files(),
        **{f"search/proposals/{proposal.name}": proposal.source.encode() for proposal in written},
        "search/graph.jsonl": json_lines(_nodes(search)),
    }


def _nodes(search: Search) -> Iterator[dict[str, Any]]:
    for node in search.graph.nodes.values():
        candidate = node.candidate
        yield {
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
            "objective": round(candidate.objective, 4),
        }
