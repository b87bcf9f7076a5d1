"""Decide how many labels fit the rule, and how many certify it.

Some groups always fit, and some always certify. Those in between go where they count, by a trial
on the first kind alone, so that no label that certifies has had a say.
"""

from collections.abc import Sequence

from autopyverifier.learning._certify import out_of_fold
from autopyverifier.learning._settings import Settings
from autopyverifier.propose import Proposer
from autopyverifier.propose.model import Split, fingerprint, journal_split
from autopyverifier.rows import Row, split_rows
from autopyverifier.search import Candidate, Pool, compose
from autopyverifier.trust import expected_coverage
from autopyverifier_sandbox import Sandbox

USUAL_SHARE = 1 / 3
LARGE_SHARE = 0.6

_ENOUGH_GROUPS = 200
"""At a limit of 0.1, a third of this many groups certify well. Half the limit takes four times."""
_PLENTY_OF_GROUPS = 350
"""Up to this many, a rule of one check spares more of them, for a clear gain in coverage."""
_FEWEST_TO_FIT = 100
_SKEWED = 0.28
_NEARLY_PERFECT = 0.97
_SOME_COVERAGE = 0.05
_SOME_GAIN = 1.02
_CLEAR_GAIN = 0.05


def choose_split(
    rows: Sequence[Row], proposers: Sequence[Proposer], sandbox: Sandbox, settings: Settings
) -> Split:
    """A search that has begun keeps its split, unless `force` starts it again on other rows."""
    begun = journal_split(settings.out) if settings.search.is_wanted else None
    if begun and settings.force:
        fitting, _ = begun.divide(rows, settings.seed)
        begun = journal_split(settings.out, fingerprint(fitting, settings.task, settings.seed))
    return begun or Split(_share(rows, proposers, sandbox, settings))


def _share(
    rows: Sequence[Row], proposers: Sequence[Proposer], sandbox: Sandbox, settings: Settings
) -> float:
    """The large share, if the rule needs no more labels and the bound does."""
    strictest = min(settings.limits.passes, settings.limits.fails)
    groups = len({row.group for row in rows}) * (strictest / 0.1) ** 2
    first, _ = split_rows(rows, LARGE_SHARE, settings.seed)
    if groups >= _PLENTY_OF_GROUPS or len(first) < _FEWEST_TO_FIT or settings.rubric:
        return USUAL_SHARE
    pool = Pool(first, sandbox, settings.seed)
    for proposer in proposers:
        pool.add(proposer.propose(first))
    best = compose(pool, settings.max_checks)[0]
    has_enough = groups >= _ENOUGH_GROUPS
    if _is_still_learning(pool, best) or (has_enough and len(best.rule.checks) > 1):
        return USUAL_SHARE
    scored = out_of_fold(pool, best)
    usual, large = (
        expected_coverage(scored, settings.limits, share / (1 - LARGE_SHARE))
        for share in (USUAL_SHARE, LARGE_SHARE)
    )
    wanted = usual + _CLEAR_GAIN if has_enough else max(_SOME_COVERAGE, _SOME_GAIN * usual)
    return LARGE_SHARE if large >= wanted else USUAL_SHARE


def _is_still_learning(pool: Pool, best: Candidate) -> bool:
    """Finding an exact check takes few labels. A weight or a mined table takes all there are.

    So does a skewed set, which has few of its rarer label however large it is.
    """
    rarer = min(pool.labels.sum(), (1 - pool.labels).sum())
    is_skewed = rarer < min(_FEWEST_TO_FIT, _SKEWED * len(pool.rows))
    mined = {entry.proposal.name for entry in pool.entries if entry.proposal.refit}
    uses_mined = any(check.proposal in mined for check in best.rule.checks)
    return (uses_mined or is_skewed) and best.macro_f1 < _NEARLY_PERFECT
