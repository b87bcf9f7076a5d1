"""Decide how many labels fit the rule, and how many certify it.

Some groups always fit, and some always certify. Those in between go where they count, by a trial
on the first kind alone, so that no label that certifies has had a say.
"""

from collections.abc import Sequence

from autopyverifier.learning._settings import Settings
from autopyverifier.propose import Proposer
from autopyverifier.propose.model import Split, fingerprint, journal_split
from autopyverifier.rows import Row, split_rows
from autopyverifier.search import Pool, compose
from autopyverifier_sandbox import Sandbox

USUAL_SHARE = 1 / 3
LARGE_SHARE = 0.6

_ENOUGH_GROUPS = 200
"""At a limit of 0.1, a third of this many groups certify well. Half the limit takes four times."""
_FEWEST_TO_FIT = 100
_NEARLY_PERFECT = 0.98


def choose_split(
    rows: Sequence[Row], proposers: Sequence[Proposer], sandbox: Sandbox, settings: Settings
) -> Split:
    """A search that has begun keeps its split, unless `force` starts it again on other rows."""
    begun = journal_split(settings.out) if settings.search.is_wanted else None
    if begun and settings.force:
        fitting, _ = begun.divide(rows, settings.seed)
        begun = journal_split(settings.out, fingerprint(fitting, settings.task, settings.seed))
    if begun:
        return begun
    return Split(LARGE_SHARE if _spares_labels(rows, proposers, sandbox, settings) else USUAL_SHARE)


def _spares_labels(
    rows: Sequence[Row], proposers: Sequence[Proposer], sandbox: Sandbox, settings: Settings
) -> bool:
    """Whether the bound needs more labels, and the rule is exact without them.

    Any other rule pays for fewer labels, and most where one label is rare.
    """
    strictest = min(settings.limits.passes, settings.limits.fails)
    groups = len({row.group for row in rows}) * (strictest / 0.1) ** 2
    first, _ = split_rows(rows, LARGE_SHARE, settings.seed)
    if groups >= _ENOUGH_GROUPS or len(first) < _FEWEST_TO_FIT or settings.rubric:
        return False
    pool = Pool(first, sandbox, settings.seed)
    for proposer in proposers:
        pool.add(proposer.propose(first))
    return compose(pool, settings.max_checks)[0].macro_f1 >= _NEARLY_PERFECT
