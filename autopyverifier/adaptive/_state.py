"""What an adaptive hybrid keeps in its folder. Every part of it is bounded."""

import json
import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from autopyverifier.hybrid import Case
from autopyverifier.llm import Database
from autopyverifier.rows import Columns, Row
from autopyverifier.trust import BLOCK, Ledger, Targets, Watch
from autopyverifier.verifier import Verdict

FORMAT = 2
_TABLES = (
    "state (id INTEGER PRIMARY KEY, run TEXT, counts BLOB, blocks BLOB)",
    "examples (id INTEGER PRIMARY KEY, row TEXT, good, score, passed, reason, coin, chance, kept)",
    "events (id INTEGER PRIMARY KEY, event TEXT)",
    "history (id INTEGER PRIMARY KEY, point TEXT)",
)

DOWN = 0.2
"""From this share of failed calls, spot checks say too little to vouch for the code."""
RECENT_EXAMPLES = 1200
_OF_A_CRITERION = ("part", "kind", "criterion_weight")
_KEPT_EXAMPLES = 300
_EVENTS_OF_A_KIND = 50
_POINTS = 400


@dataclass
class Run:
    """A run's settings, and how far it has come."""

    precision: float
    recall: float
    window: int
    task: str
    judge: str
    columns: dict[str, Any]
    seed: int
    allow_exec: bool = False
    given: str = ""
    """The hash of the script that the user last started it with."""
    given_version: int = 0
    version: int = 0
    """0 while there is no verifier."""
    batches: int = 0
    """With the seed, it sets the coins of the next process to join."""
    rows: int = 0
    judged: int = 0
    """The judge's verdicts so far. It is also the id of the latest example."""
    due: int = 0
    """The value of `judged` at which relearning has its next step to take."""
    setbacks: int = 0
    """Candidates in a row that were no better."""
    candidate_from: int | None = None
    """If a candidate is on trial, the last example that it was learned from."""
    outdated_at: int = 0
    """A candidate that was learned before this example is not tried."""
    failure_share: float = 0.0
    """Of the latest calls, those that met an outage."""
    sides: list[list[float]] = field(default_factory=list)
    """The watch's `signs`."""
    next_point: int = 0
    point_gap: int = 1
    judge_digest: str = ""
    """Of the judge's name and settings."""
    judge_stamp: str | None = None
    """Of its source."""
    figures: dict[str, float] = field(default_factory=dict)
    """The latest metrics, which can be read without the rest of the state."""

    def relearn_soon(self, steps: int = 1) -> None:
        """As soon as there are new rows to learn from. Any candidate is from before the change."""
        self.due, self.setbacks = self.judged + steps * self.step, 0
        self.candidate_from, self.outdated_at = None, self.judged

    @property
    def is_down(self) -> bool:
        return self.failure_share >= DOWN

    @property
    def step(self) -> int:
        """The new verdicts from the judge that make a step of relearning worth taking."""
        return min(max(self.window // 25, 100), 400)

    @property
    def learned_columns(self) -> Columns:
        return Columns(**{**self.columns, "context": tuple(self.columns["context"])})


@dataclass
class State:
    """The state inside one transaction."""

    run: Run
    watch: Watch
    _connection: sqlite3.Connection

    def metrics(self) -> dict[str, float]:
        run, ledger = self.run, self.watch.ledger
        precision, recall = (math.nan, math.nan) if run.is_down else ledger.estimates()
        return {
            "precision": precision,
            "recall": recall,
            "judge_share": ledger.share("judged"),
            "version": float(run.version),
            "suspended": float(run.failure_share > 0 or not ledger.is_kept()),
        }

    def add_example(self, case: Case) -> None:
        """Keep a row that the judge has answered, under the next id."""
        self.run.judged += 1
        row, code = case.row, case.code
        notes = {key: row.record[key] for key in _OF_A_CRITERION if key in row.record}
        notes |= {"at": self.run.rows, "decoy": case.decoy}
        text = json.dumps([*row.arguments, row.group, notes], default=str)
        values = (text, case.verdict.passed, code.score, code.passed, code.reason, case.coin)
        insert = "INSERT INTO examples VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)"
        self._connection.execute(insert, (self.run.judged, *values, case.chance))

    def examples(self, after: int = 0) -> list[Case]:
        """A row's label is the judge's verdict, and its record says `at` which row it came."""
        examples = []
        stored = self._connection.execute(
            "SELECT * FROM examples WHERE id > ? ORDER BY id", [after]
        )
        for number, text, good, score, passed, reason, coin, chance, _ in stored:
            query, output, context, group, *more = json.loads(text)
            notes = more[0] if more else {}
            row = Row(query, output, context, good, number, group, record=notes)
            passed = None if passed is None else bool(passed)
            code = Verdict(passed, score, False, reason)
            case = Case(row, code, chance, coin)
            case.judged = case.verdict = Verdict(bool(good), good, False, "", "judge")
            examples.append(case)
        return examples

    def forget(self, condition: str, *values: int) -> None:
        """Delete the examples that meet a condition in SQL."""
        self._connection.execute(f"DELETE FROM examples WHERE {condition}", values)

    def keep(self, examples: Sequence[Case]) -> None:
        """Keep these for every later verifier to learn from, until newer ones take their room."""
        ids = [[example.row.id] for example in examples]
        self._connection.executemany("UPDATE examples SET kept = 1 WHERE id = ?", ids)
        surplus = "SELECT id FROM examples WHERE kept ORDER BY id DESC LIMIT -1 OFFSET ?"
        release = f"UPDATE examples SET kept = 0 WHERE id IN ({surplus})"
        self._connection.execute(release, [_KEPT_EXAMPLES])

    def add_event(self, event: Mapping[str, Any]) -> None:
        """Only older events of its own kind make room, so a flaky judge hides no slip."""
        self._connection.execute("INSERT INTO events VALUES (NULL, ?)", [json.dumps(event)])
        alike = "SELECT id FROM events WHERE json_extract(event, '$.event') = ?"
        surplus = f"DELETE FROM events WHERE id IN ({alike} ORDER BY id DESC LIMIT -1 OFFSET ?)"
        self._connection.execute(surplus, [event["event"], _EVENTS_OF_A_KIND])

    def events(self) -> list[dict[str, Any]]:
        stored = self._connection.execute("SELECT event FROM events ORDER BY id")
        return [json.loads(text) for (text,) in stored]

    def add_point(self) -> None:
        """Note the figures if it is time. A long run's points are thinned to every second one."""
        run = self.run
        if run.rows < run.next_point:
            return
        point = json.dumps(self.point())
        self._connection.execute("INSERT OR REPLACE INTO history VALUES (?, ?)", [run.rows, point])
        ids = self._connection.execute("SELECT id FROM history ORDER BY id").fetchall()
        if len(ids) > _POINTS:
            self._connection.executemany("DELETE FROM history WHERE id = ?", ids[1::2])
            run.point_gap = 2 * run.rows // _POINTS
        run.next_point = run.rows + max(run.point_gap, run.window // 50)

    def point(self) -> dict[str, float]:
        pass_rate = self.watch.ledger.share("passes")
        return {"rows": self.run.rows, "pass_rate": pass_rate, **self.metrics()}

    def history(self) -> list[dict[str, float]]:
        stored = self._connection.execute("SELECT point FROM history ORDER BY id")
        return [json.loads(text) for (text,) in stored]


class RunFolder:
    """The folder that a run's processes share."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.candidate = path / "candidate"
        self._database = Database(path / "state.sqlite3", FORMAT, _TABLES)

    def create(self, run: Run) -> Run:
        """Start this run, unless the folder holds one already. Return the one that it holds."""
        self._database.create()
        with self._database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM state").fetchone():
                ledger = Ledger(Targets(run.precision, run.recall), run.window)
                _save(State(run, Watch(ledger), connection), connection)
            return _load(connection).run

    def version(self, number: int) -> Path:
        return self.path / "versions" / str(number)

    @contextmanager
    def read(self) -> Iterator[State]:
        with self._database.transaction() as connection:
            yield _load(connection)

    @contextmanager
    def change(self) -> Iterator[State]:
        with self._database.transaction() as connection:
            state = _load(connection)
            yield state
            _save(state, connection)

    def figures(self) -> dict[str, float]:
        with self._database.transaction() as connection:
            [text] = connection.execute("SELECT run FROM state").fetchone()
        return dict(json.loads(text)["figures"])

    def close(self) -> None:
        self._database.close()


def _load(connection: sqlite3.Connection) -> State:
    text, counts, blocks = connection.execute("SELECT run, counts, blocks FROM state").fetchone()
    run = Run(**json.loads(text))
    targets = Targets(run.precision, run.recall)
    ledger = Ledger(targets, run.window, np.frombuffer(bytearray(blocks), BLOCK))
    by_bin = np.frombuffer(bytearray(counts)).reshape(3, 2, -1)
    return State(run, Watch(ledger, by_bin, np.array(run.sides)), connection)


def _save(state: State, connection: sqlite3.Connection) -> None:
    run, watch = state.run, state.watch
    run.sides, run.figures = watch.signs.tolist(), state.metrics()
    values = (json.dumps(vars(run)), watch.counts.tobytes(), watch.ledger.blocks.tobytes())
    connection.execute("INSERT OR REPLACE INTO state VALUES (1, ?, ?, ?)", values)
