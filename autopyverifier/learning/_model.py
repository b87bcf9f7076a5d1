"""Set up the model's proposer for `learn`, with the probes that only the audit has."""

from collections.abc import Callable
from functools import partial

from autopyverifier.audit import LONG, slow_checks
from autopyverifier.learning._harden import holes
from autopyverifier.learning._settings import Settings
from autopyverifier.propose.model import Split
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
        settings=settings.search,
        max_checks=settings.max_checks,
        split=split,
        out=settings.out,
        force=settings.force,
        probes=PROBES,
        notify=notify,
    )
