"""Set up the model's proposer for `learn`, with the probes that only the audit has."""

from functools import partial

from autopyverifier.audit import LONG, slow_checks
from autopyverifier.learning._confirm import drop_unstable
from autopyverifier.learning._harden import holes
from autopyverifier.learning._settings import Notify, Settings
from autopyverifier.propose.model import Background, Exchanges, Split, fingerprint
from autopyverifier.search import Pool
from autopyverifier.search.refine import Probes, SearchResult, refine

PROBES = Probes(
    holes=holes,
    slow=partial(slow_checks, length=LONG),
    drop_unstable=partial(drop_unstable, notify=lambda message: None),  # The model is told.
)


def search_with_model(pool: Pool, settings: Settings, split: Split, notify: Notify) -> SearchResult:
    """Add a model's checks to the pool, if the settings name a model or ask for prompts."""
    if not settings.search.is_wanted:
        return SearchResult()
    data = fingerprint(pool.rows, settings.task, pool.seed)
    journal = Exchanges(settings.out, data, split, settings.force, notify)
    background = Background(settings.task, pool.rows, settings.max_checks, bool(settings.rubric))
    return refine(pool, background, settings.search, journal, PROBES, notify)
