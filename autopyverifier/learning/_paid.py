"""The judge's verdicts on a pool of rows. Each is stored as it arrives, and paid for once."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np

from autopyverifier._arrays import Indices
from autopyverifier.errors import RunError
from autopyverifier.hybrid import Opinions, fingerprint
from autopyverifier.judge import Judgement, map_in_order
from autopyverifier.llm._database import Database
from autopyverifier.rows import Row
from autopyverifier.trust._pool_plan import Heard
from autopyverifier.verifier import Verdict

FORMAT = 1
_TABLES = ("verdicts (key TEXT PRIMARY KEY, verdict TEXT, calls INTEGER)",)
_MOST_FAILURES = 20  # In a row, before the judge is taken to be down.


class Paid:
    """Asks the judge within a budget. Equal rows share one verdict.

    Verdicts from an earlier run count against the budget when they are asked for again, so that a
    run which is resumed ends as it would have done.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        opinions: Opinions,
        path: Path,
        max_calls: int | None,
        progress: Callable[[int, int | None], None] | None,
    ) -> None:
        self.rows, self._opinions, self._progress = rows, opinions, progress
        self.heard = Heard.nothing(len(rows))
        self.calls = self.reused = 0
        self.calls_per_row = opinions.calls_per_row
        self._max_calls = math.inf if max_calls is None else max_calls
        self._verdicts: dict[str, Verdict] = {}
        self._failures_in_a_row = 0
        self._expected: int | None = None
        self._keys = [self._key(row) for row in rows]
        self._database = Database(path, FORMAT, _TABLES)
        self._database.create()

    @property
    def budget(self) -> float:
        """The rows that can still be paid for."""
        left = self._max_calls - self.calls - self.reused
        return left if math.isinf(left) else max(left // self.calls_per_row, 0)

    def expect(self, rows: float) -> None:
        """Tell the progress bar how many more rows are likely to be judged."""
        to_come = min(rows, self.budget) * self.calls_per_row
        self._expected = self.calls + self.reused + int(to_come)

    def ask(self, places: Indices) -> None:
        """Judge these rows, or as many of the first as the budget allows."""
        self._buy({self._keys[place]: self.rows[place] for place in places})
        for place in places:
            if (verdict := self.verdict(place)) is not None:
                self.heard.asked[place] = True
                self.heard.opinions[place] = np.nan if verdict.error else verdict.passed

    def ask_again(self, places: Iterable[int]) -> list[tuple[Verdict, Verdict]]:
        """The first and a second verdict on judged rows. Only the first is ever used."""
        wanted = {f"{self._keys[place]} again": place for place in places}
        self._buy({key: self.rows[place] for key, place in wanted.items()})
        answered = [key for key in wanted if key in self._verdicts]
        return [(self._verdicts[self._keys[wanted[key]]], self._verdicts[key]) for key in answered]

    def verdict(self, place: int) -> Verdict | None:
        return self._verdicts.get(self._keys[place])

    def close(self) -> None:
        self._database.close()

    def _buy(self, wanted: dict[str, Row]) -> None:
        waiting = [(key, row) for key, row in wanted.items() if key not in self._verdicts]
        # Only a reply shows how many calls a row takes: without logprobs, scores are sampled.
        parts = [waiting] if self._verdicts else [waiting[:1], waiting[1:]]
        for part in parts:
            affordable = part[: int(min(self.budget, len(part)))]
            answers = map_in_order(self._fetch, affordable, self._opinions.concurrency)
            for (key, _), answer in zip(affordable, answers, strict=True):
                self._count(key, *answer)

    def _fetch(self, wanted: tuple[str, Row]) -> tuple[Verdict, int, bool]:
        """The verdict, its calls, and whether it was stored already. A failure is not stored."""
        key, row = wanted
        with self._database.transaction() as connection:
            query = "SELECT verdict, calls FROM verdicts WHERE key = ?"
            stored = connection.execute(query, [key]).fetchone()
        if stored:
            return Verdict(**json.loads(stored[0])), stored[1], True
        judgement = self._opinions(row)
        verdict, calls = judgement.verdict, max(_replies(judgement), self._opinions.calls_per_row)
        if not verdict.error:
            with self._database.transaction() as connection:
                values = (key, json.dumps(verdict._asdict()), calls)
                connection.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", values)
        return verdict, calls, False

    def _count(self, key: str, verdict: Verdict, calls: int, was_stored: bool) -> None:
        self._verdicts[key] = verdict
        self.calls_per_row = max(self.calls_per_row, calls)
        if was_stored:
            self.reused += calls
        else:
            self.calls += calls
        if self._progress:
            spent = self.calls + self.reused
            self._progress(spent, None if self._expected is None else max(self._expected, spent))
        self._failures_in_a_row = self._failures_in_a_row + 1 if verdict.error else 0
        if self._failures_in_a_row >= _MOST_FAILURES:
            raise RunError(
                f"The judge failed on {_MOST_FAILURES} rows in a row. Mend it and run this again: "
                f"its verdicts so far are kept. The last failure: {verdict.error}"
            )

    def _key(self, row: Row) -> str:
        recorded = [row.record.get(column) for column in self._opinions.uses]
        parts = [self._opinions.identity, fingerprint(row), recorded]
        text = json.dumps(parts, sort_keys=True, default=str)
        return blake2b(text.encode(), digest_size=16).hexdigest()


def _replies(judgement: Judgement) -> int:
    return sum(len(each.repeats) + len(each.reasoning) for each in judgement.criteria)
