"""Set up the model's proposer for `learn`, with the probes that only the audit has."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from autopyverifier.audit import LONG, slow_checks
from autopyverifier.errors import RunError
from autopyverifier.learning._harden import holes
from autopyverifier.learning._loop import Search
from autopyverifier.learning._settings import Settings
from autopyverifier.propose.model import SearchSettings, Split
from autopyverifier.propose.model import unfinished as unfinished
from autopyverifier.search import Pool
from autopyverifier.search.refine import ModelProposer, Probes

PROBES = Probes(holes, partial(slow_checks, length=LONG))


def model_proposer(
    pool: Pool, settings: Settings, split: Split, notify: Callable[[str], None]
) -> ModelProposer:
    """It proposes nothing unless the settings name a model, or ask for prompts."""
    return ModelProposer(
        pool=pool,
        task=settings.task,
        settings=SearchSettings(**vars(settings.search)),
        max_checks=settings.max_checks,
        split=split,
        out=settings.out,
        force=settings.force,
        probes=PROBES,
        notify=notify,
    )


# Old names, until `_steps` has moved.


def run_search(
    pool: Pool, settings: Settings, notify: Callable[[str], None], split: Split
) -> tuple[Search, RunError | None]:
    model = model_proposer(pool, settings, split, notify)
    model.propose(pool.rows)
    return Search(model.result), model.result.interruption


def search_card(search: Search) -> dict[str, Any]:
    result = search.result
    return {
        "models": dict(result.models),
        "tokens": asdict(result.tokens) if result.tokens else {},
        "search": {"steps": result.steps, "replies": result.replies, "stopped": result.stopped},
    }


def search_files(search: Search, pool: Pool) -> dict[str, bytes]:
    return dict(search.result.files)
