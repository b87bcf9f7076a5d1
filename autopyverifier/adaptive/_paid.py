"""A judge whose verdicts are stored as they arrive, so that each is paid for once."""

import json
import random
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from autopyverifier.adaptive._from_judge import RECHECKED, has_changed
from autopyverifier.errors import RunError
from autopyverifier.hybrid import Opinions, calls_for
from autopyverifier.judge import Judgement
from autopyverifier.llm import Database, Usage, map_in_order
from autopyverifier.rows import Row, cell, digest
from autopyverifier.verifier import Verdict

FORMAT = 2
_TABLES = (
    "verdicts (key TEXT PRIMARY KEY, verdict TEXT, calls INTEGER)",
    "judges (identity TEXT PRIMARY KEY, source TEXT, edition INTEGER)",
)
_MOST_FAILURES = 20  # In a row, before the judge is taken to be down.


@dataclass(frozen=True, slots=True)
class _Stored(Judgement):
    text: str = ""

    @property
    def verdict(self) -> Verdict:
        return Verdict.from_dict(json.loads(self.text))


class Paid:
    """Any judge, with a tally of its calls. A failure is not stored."""

    def __init__(
        self, opinions: Opinions, path: Path, progress: Callable[[int, int | None], None] | None
    ) -> None:
        self._opinions, self._progress = opinions, progress
        self.identity, self.source, self.uses = opinions.identity, opinions.source, opinions.uses
        self.concurrency, self.calls_per_row = opinions.concurrency, opinions.calls_per_row
        self.calls = self.reused = self.rechecked = 0
        self._failures: list[str] = []
        self._lock = threading.Lock()
        self._edition = self._expected = 0
        self._database = Database(path, FORMAT, _TABLES)
        self._database.create()

    @property
    def usage(self) -> Usage:
        return self._opinions.usage

    def expect(self, rows: float) -> None:
        """Tell the progress bar how many more rows are likely to be judged."""
        self._expected = self.calls + self.reused + int(rows * self.calls_per_row)

    def check_judge(self, rows: Sequence[Row], most_calls: float) -> bool:
        """Set aside the stored verdicts if the judge has changed, and say whether it has."""
        name, source = json.dumps(self.identity, sort_keys=True), self.source.stamp
        with self._database.transaction() as connection:
            query = "SELECT source, edition FROM judges WHERE identity = ?"
            known, self._edition = connection.execute(query, [name]).fetchone() or (None, 0)
        is_changed = self.source.differs_from(known)
        if is_changed is None:
            is_changed = self._fails_recheck(
                rows, int(min(RECHECKED, most_calls / 2 / self.calls_per_row))
            )
        self._edition += is_changed
        if is_changed:  # They count against the budget, as no earlier call does.
            self.calls, self.rechecked = self.rechecked, 0
        with self._database.transaction() as connection:
            values = (name, source, self._edition)
            connection.execute("INSERT OR REPLACE INTO judges VALUES (?, ?, ?)", values)
        return is_changed

    def __call__(self, row: Row, suffix: str = "") -> Judgement:
        """With a `suffix`, a second verdict, which is stored apart."""
        self._refuse_if_down()
        key = self._key(row) + suffix
        if stored := self._find(key):
            judgement, calls = stored
        else:
            judgement = self._opinions(row)
            calls = calls_for(judgement, self._opinions)
            self._store(key, judgement.verdict, calls)
        with self._lock:
            self.calls_per_row = max(self.calls_per_row, calls)
            self.reused += calls if stored else 0
            self.calls += 0 if stored else calls
            self._failures = [*self._failures, judgement.error] if judgement.error else []
            if self._progress:
                spent = self.calls + self.reused
                self._progress(spent, max(self._expected, spent) if self._expected else None)
        return judgement

    def close(self) -> None:
        self._database.close()

    def _refuse_if_down(self) -> None:
        if len(failures := self._failures) >= _MOST_FAILURES:
            raise RunError(
                f"The judge failed on {_MOST_FAILURES} rows in a row. Mend it and run this again: "
                f"its verdicts so far are kept. The last failure: {failures[-1]}"
            )

    def _fails_recheck(self, rows: Sequence[Row], size: int) -> bool:
        known = [(row, found[0]) for row in rows if (found := self._find(self._key(row)))]
        sample = random.sample(known, min(size, len(known)))

        def ask() -> list[Judgement]:
            self.rechecked += len(sample) * self.calls_per_row
            answers = list(
                map_in_order(self._opinions, (row for row, _ in sample), self.concurrency)
            )
            if answers and all(answer.error for answer in answers):
                raise RunError(f"The judge fails, so it cannot be checked: {answers[0].error}")
            return answers

        return has_changed([judgement.passed for _, judgement in sample], ask)

    def _find(self, key: str) -> tuple[Judgement, int] | None:
        with self._database.transaction() as connection:
            query = "SELECT verdict, calls FROM verdicts WHERE key = ?"
            found = connection.execute(query, [key]).fetchone()
        if found is None:
            return None
        text, calls = found
        return _Stored(json.loads(text)["score"], text=text), calls

    def _store(self, key: str, verdict: Verdict, calls: int) -> None:
        if not verdict.error:
            with self._database.transaction() as connection:
                values = (key, json.dumps(verdict.as_dict()), calls)
                connection.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", values)

    def _key(self, row: Row) -> str:
        """Stored files depend on every byte of this."""
        recorded = [cell(row.record, column) for column in self.uses]
        parts = [self.identity, digest(json.dumps(row.arguments)), recorded]
        text = json.dumps(parts, sort_keys=True, default=str) + " " * self._edition
        return blake2b(text.encode(), digest_size=16).hexdigest()
