"""Decide how many labels fit the rule, and how many certify it.

Some groups always fit, and some always certify. Those in between go where they count, by a trial
on the first kind alone, so that no label that certifies has had a say.
"""

from collections.abc import Callable, Iterable, Sequence

from autopyverifier.learning._settings import Settings
from autopyverifier.propose import Proposal
from autopyverifier.propose.model import Split, fingerprint, journal_split
from autopyverifier.rows import Row
from autopyverifier.search import Pool, compose
from autopyverifier_sandbox import Sandbox

_USUAL = Split(1 / 3)
_LARGE = Split(0.6)
_ENOUGH_GROUPS = 200
"""At a limit of 0.1, a third of this many groups certify well. Half the limit takes four times."""
_FEWEST_TO_FIT = 100
_NEARLY_PERFECT = 0.98


def choose_split(
    rows: Sequence[Row],
    propose: Callable[[Sequence[Row]], Iterable[Proposal]],
    sandbox: Sandbox,
    settings: Settings,
) -> Split:
    """The large share, if the bound needs more labels and the rule is exact without them.

    Any other rule pays for fewer labels, and most where one label is rare. A search that has begun
    keeps its split, unless `force` starts it again on other rows.
    """
    seed, limits = settings.seed, settings.limits
    begun = journal_split(settings.out) if settings.search.is_wanted else None
    if begun and settings.force:
        fitting, _ = begun.divide(rows, seed)
        begun = journal_split(settings.out, fingerprint(fitting, settings.task, seed))
    if begun:
        return begun
    groups = len({row.group for row in rows}) * (min(limits.passes, limits.fails) / 0.1) ** 2
    first, _ = _LARGE.divide(rows, seed)
    if groups >= _ENOUGH_GROUPS or len(first) < _FEWEST_TO_FIT or settings.rubric:
        return _USUAL
    pool = Pool(first, sandbox, seed)
    pool.add(propose(first))
    return _LARGE if compose(pool, settings.max_checks)[0].macro_f1 >= _NEARLY_PERFECT else _USUAL
