"""Set up the model's proposer for `learn`, with the probes that only the audit has."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from autopyverifier.audit import LONG, slow_checks
from autopyverifier.export import Card
from autopyverifier.learning._harden import holes
from autopyverifier.learning._settings import Settings
from autopyverifier.propose.model import SearchSettings, Split
from autopyverifier.propose.model import unfinished as unfinished
from autopyverifier.search import Pool
from autopyverifier.search.refine import ModelProposer, Probes, SearchResult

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


def with_search(card: Card, search: SearchResult) -> Card:
    """The card, with what the model's search did, if there was one."""
    if search.tokens is None:
        return card
    return replace(
        card,
        models=search.models,
        tokens=asdict(search.tokens),
        search={"steps": search.steps, "replies": search.replies, "stopped": search.stopped},
        flagged={str(flag.row.id): flag.reason for flag in search.flagged},
    )
