"""Choose the rows of a pool that the judge labels, and learn from them while that saves calls."""

import json
import math
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from autopyverifier._arrays import Indices
from autopyverifier._version import __version__
from autopyverifier.adaptive._from_judge import Notify, learn_verifier
from autopyverifier.adaptive._pool import HOPELESS, Pool
from autopyverifier.errors import InputError
from autopyverifier.hybrid import run_code
from autopyverifier.learning import Settings
from autopyverifier.propose import FileProposer
from autopyverifier.rows import Columns, Row, check_learnable, content, digest, read_labelled
from autopyverifier.verifier import Verifier, load

FIRST_ROWS = 150
_FEWEST_OF_A_LABEL = 10
_MOST_LESSONS = 4
_SMALLEST_LESSON = 100
_LESSON_SHARE = 0.25  # Of the calls that are still expected.
_BUDGET_SHARE = 0.4  # The most of `max_calls` that one lesson takes.
_SET_ASIDE = (0.03, 100, 600)  # A share of the rows, and the least and most of them.
_MOST_SET_ASIDE = 0.25  # Of a small pool, or a small budget.


class Lessons:
    """Every choice follows from the seed and the judge's verdicts, so a run can be resumed."""

    def __init__(
        self, pool: Pool, columns: Columns, settings: Settings, folder: Path, notify: Notify
    ) -> None:
        self._pool, self._columns, self._settings = pool, columns, settings
        self._folder, self._notify = folder, notify
        self._rows = [case.row for case in pool.cases]
        own_checks = FileProposer(settings.checks, notify).propose(self._rows)
        self._own_checks = [proposal.source for proposal in own_checks]
        size, chance = len(self._rows), np.random.default_rng(settings.seed)
        self.coins = chance.random(size)
        """One for each row, to be tossed when the verdicts are certified."""
        self._shuffled = chance.permutation(size)
        share, least, most = _SET_ASIDE
        count = min(max(share * size, least), most, _MOST_SET_ASIDE * min(size, pool.budget))
        self.set_aside = pool.affordable(np.argsort(self.coins)[: math.ceil(count)])
        """Random rows for the verifier's card. Their coins are low, so most are checked anyway,
        and the plan must not know what the judge said of them."""
        rows = [self._rows[at] for at in self.set_aside]
        self._held_out = _labelled(rows, [each.passed for each in pool.batch.ask(rows)])

    def learn(self) -> Verifier | None:
        """The verifier that leaves the fewest calls to be made. The pool has its verdicts."""
        pool = self._pool
        self._ask_until_both_labels()
        best = self._draft()
        if not best or (not best.card["beats_baseline"] and pool.share_judged() >= HOPELESS):
            return best
        for _ in range(_MOST_LESSONS - 1):
            limits = (pool.sample.asked.sum() * 2, _BUDGET_SHARE * pool.budget)
            size = int(min(_LESSON_SHARE * pool.plan().calls, *limits))
            if size < _SMALLEST_LESSON:
                break
            self._ask(np.argsort(-pool.sample.doubts(), kind="stable"), size // 2)
            self._ask(self._shuffled, size // 2)
            earlier, forecast = [case.code for case in pool.cases], pool.plan().calls
            draft = self._draft()
            saving = forecast - pool.plan().calls
            if saving > 0:
                best = draft
            else:
                pool.use(earlier)
            if saving < size / 2:  # The least sure half would have been judged anyway.
                break
        return best

    def _ask_until_both_labels(self) -> None:
        """Where one label is rare, the random rows are doubled until it has shown itself."""
        sample = self._pool.sample
        size = math.ceil(min(FIRST_ROWS, _BUDGET_SHARE * self._pool.budget))
        while self._ask(self._shuffled, size):
            if (
                min((sample.opinions == 0).sum(), (sample.opinions == 1).sum())
                >= _FEWEST_OF_A_LABEL
            ):
                return
            size = int(min(sample.asked.sum(), _BUDGET_SHARE * self._pool.budget))

    def _ask(self, order: Indices, count: int) -> int:
        """Ask about the first rows in this order that are free to learn from."""
        is_free = ~self._pool.sample.asked
        is_free[self.set_aside] = False
        places = self._pool.affordable(order[is_free[order]][:count])
        self._pool.judge(places)
        return len(places)

    def _draft(self) -> Verifier | None:
        said = [None if case.judged is None else case.judged.passed for case in self._pool.cases]
        rows = _labelled(self._rows, said)
        if not self._held_out or not _can_learn_from(rows):
            return None
        with load(self._learn_once(rows), allow_exec=self._settings.allow_exec) as verifier:
            self._pool.use(run_code(verifier, self._rows))
        self._notify(
            f"Learned from {len(rows):,} of the judge's verdicts. With that verifier, about "
            f"{self._pool.share_judged():.0%} of the rows would need the judge."
        )
        return verifier

    def _learn_once(self, rows: list[Row]) -> Path:
        """A run that resumes finds its drafts, and a model's unfinished search its journal."""
        lesson = [(content(row), row.label, row.group) for row in rows + self._held_out]
        options = asdict(self._columns), asdict(self._settings)
        name = digest(json.dumps([__version__, lesson, self._own_checks, options], default=str))
        folder = self._folder / f"draft-{name}"
        unfinished = folder.with_suffix(".partial")
        if not folder.exists():
            settings = replace(self._settings, out=unfinished)
            draft = learn_verifier(rows, self._held_out, self._columns, settings, self._notify)
            draft.save(unfinished, force=True)
            unfinished.rename(folder)
        return folder


def _labelled(rows: list[Row], said: list[bool | None]) -> list[Row]:
    pairs = zip(rows, said, strict=True)
    return [replace(row, label=int(passed)) for row, passed in pairs if passed is not None]


def _can_learn_from(rows: list[Row]) -> bool:
    try:
        check_learnable(read_labelled(rows))
    except InputError:
        return False
    return True
