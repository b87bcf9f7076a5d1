"""Choose the rows of a pool that the judge labels, and learn from them while that saves calls."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from autopyverifier._arrays import Indices
from autopyverifier._version import __version__
from autopyverifier.hybrid import fingerprint, run_code
from autopyverifier.learning._from_judge import can_learn_from, certify_on, learn_draft
from autopyverifier.learning._paid import Paid
from autopyverifier.learning._settings import Settings
from autopyverifier.propose import FileProposer
from autopyverifier.rows import Columns, Row
from autopyverifier.trust._pool_plan import make_plan
from autopyverifier.trust._spot_checks import Scores, Targets
from autopyverifier.verifier import Verdict, Verifier, load, no_verdict

FIRST_ROWS = 150
_FEWEST_OF_A_LABEL = 10
_MOST_LESSONS = 4
_SMALLEST_LESSON = 100
_LESSON_SHARE = 0.25  # Of the calls that are still expected.
_BUDGET_SHARE = 0.4  # The most of `max_calls` that one lesson takes.
_SET_ASIDE = (0.03, 100, 600)  # A share of the rows, and the least and most of them.
_MOST_SET_ASIDE = 0.25  # Of a small pool, or a small budget.


class Draft(NamedTuple):
    """A verifier's verdicts on the whole pool. If none could be learned, they are all errors."""

    folder: Path | None
    verdicts: list[Verdict]
    code: Scores


class Lessons:
    """Every choice follows from the seed and the judge's verdicts, so a run can be resumed."""

    def __init__(
        self,
        paid: Paid,
        columns: Columns,
        settings: Settings,
        targets: Targets,
        folder: Path,
        notify: Callable[[str], None],
    ) -> None:
        self._paid, self._columns, self._settings = paid, columns, settings
        self._targets, self._folder, self._notify = targets, folder, notify
        own_checks = FileProposer(settings.checks, notify).propose(paid.rows)
        self._own_checks = [proposal.source for proposal in own_checks]
        size, chance = len(paid.rows), np.random.default_rng(settings.seed)
        self.coins = chance.random(size)
        """One for each row, to be tossed when the verdicts are certified."""
        share, least, most = _SET_ASIDE
        count = min(max(share * size, least), most, _MOST_SET_ASIDE * min(size, paid.budget))
        self._is_set_aside = self.coins < count / size
        self.set_aside = np.flatnonzero(self._is_set_aside)
        """Random rows for the verifier's card. Their coins are low, so most are checked anyway."""
        self._shuffled = chance.permutation(size)

    def learn(self) -> Draft:
        """The verifier that leaves the fewest calls to be made."""
        self._ask_until_both_labels()
        best = self._draft()
        for _ in range(_MOST_LESSONS - 1):
            size = self._next_size(best)
            if size < _SMALLEST_LESSON:
                break
            self._ask(np.argsort(-best.code.doubts(), kind="stable"), size // 2)
            self._ask(self._shuffled, size // 2)
            draft = self._draft()
            saving = self._forecast(best) - self._forecast(draft)
            best = draft if saving > 0 else best
            if saving < size / 2:  # The least sure half would have been judged anyway.
                break
        return best

    def export(self, draft: Draft, out: Path) -> Verifier | None:
        """Write the verifier, with a card from the rows that were set aside."""
        sample = self._labelled(self.set_aside)
        if draft.folder is None or not sample:
            return None
        with load(draft.folder, allow_exec=self._settings.allow_exec) as verifier:
            certify_on(verifier, sample, out, self._notify)
        return load(out, allow_exec=self._settings.allow_exec)

    def _ask_until_both_labels(self) -> None:
        """Where one label is rare, the random rows are doubled until it has shown itself."""
        heard = self._paid.heard
        size = math.ceil(min(FIRST_ROWS, _BUDGET_SHARE * self._paid.budget))
        while self._ask(self._shuffled, size):
            if min((heard.opinions == 0).sum(), (heard.opinions == 1).sum()) >= _FEWEST_OF_A_LABEL:
                return
            size = int(min(heard.asked.sum(), _BUDGET_SHARE * self._paid.budget))

    def _next_size(self, draft: Draft) -> int:
        if draft.folder is None:
            return 0
        limits = (self._paid.heard.asked.sum() * 2, _BUDGET_SHARE * self._paid.budget)
        return int(min(_LESSON_SHARE * self._forecast(draft), *limits))

    def _ask(self, order: Indices, count: int) -> int:
        """Ask about the first rows in this order that are free to learn from."""
        is_free = ~self._paid.heard.asked & ~self._is_set_aside
        places = order[is_free[order]][:count]
        self._paid.ask(places)
        return len(places)

    def _forecast(self, draft: Draft) -> float:
        return make_plan(draft.code, self._paid.heard, self._targets).calls

    def _draft(self) -> Draft:
        rows = self._labelled(np.flatnonzero(self._paid.heard.asked))
        if not can_learn_from(rows):
            verdicts = [no_verdict("No verifier was learned, and no judge call was left.")]
            verdicts *= len(self._paid.rows)
            return Draft(None, verdicts, Scores.of(verdicts))
        folder = self._learn_once(rows)
        with load(folder, allow_exec=self._settings.allow_exec) as verifier:
            verdicts = run_code(verifier, self._paid.rows)
        draft = Draft(folder, verdicts, Scores.of(verdicts))
        share = (self._paid.heard.asked.sum() + self._forecast(draft)) / len(verdicts)
        self._notify(
            f"Learned from {len(rows):,} of the judge's verdicts. "
            f"With that verifier, about {min(share, 1):.0%} of the rows would need the judge."
        )
        return draft

    def _learn_once(self, rows: list[Row]) -> Path:
        """A run that resumes finds its drafts, and a model's unfinished search its journal."""
        lesson = [(fingerprint(row), row.label, row.group) for row in rows]
        inputs = [
            __version__,
            lesson,
            self._own_checks,
            asdict(self._columns),
            asdict(self._settings),
        ]
        name = blake2b(json.dumps(inputs, default=str).encode(), digest_size=6).hexdigest()
        folder = self._folder / f"draft-{name}"
        unfinished = folder.with_suffix(".partial")
        if not folder.exists():
            settings = replace(self._settings, out=unfinished)
            learn_draft(rows, self._columns, settings, self._notify).save(unfinished, force=True)
            unfinished.rename(folder)
        return folder

    def _labelled(self, places: Indices) -> list[Row]:
        opinions = self._paid.heard.opinions
        answered = places[~np.isnan(opinions[places])]
        return [replace(self._paid.rows[at], label=int(opinions[at])) for at in answered]
