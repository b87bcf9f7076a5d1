"""Set up the model's proposer for `learn`, with the probes that only the audit has."""

from collections.abc import Callable, Sequence
from functools import partial

from autopyverifier.audit import LONG, slow_checks
from autopyverifier.learning._confirm import drop_unstable
from autopyverifier.learning._harden import holes
from autopyverifier.learning._settings import Settings
from autopyverifier.propose.model import Split, fingerprint, journal_split
from autopyverifier.rows import Row
from autopyverifier.search import Pool
from autopyverifier.search.refine import ModelProposer, Probes

PROBES = Probes(
    holes=holes,
    slow=partial(slow_checks, length=LONG),
    drop_unstable=partial(drop_unstable, notify=lambda message: None),  # The model is told.
)


def resumed_split(rows: Sequence[Row], settings: Settings) -> Split | None:
    """The split of the search that this run goes on with, if it does."""
    split = journal_split(settings.out) if settings.search.is_wanted else None
    if split is None or not settings.force:
        return split
    fitting, _ = split.divide(rows, settings.seed)
    data = fingerprint(fitting, settings.task, settings.seed)
    return split if journal_split(settings.out, data) else None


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
