"""What an adaptive hybrid keeps in its folder. Every part of it is bounded."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autopyverifier.llm._database import Database
from autopyverifier.rows import Row
from autopyverifier.trust._ledger import BLOCK, Ledger
from autopyverifier.trust._spot_checks import Targets
from autopyverifier.trust._watch import Watch

FORMAT = 1
_TABLES = (
    "state (id INTEGER PRIMARY KEY, run TEXT, counts BLOB, blocks BLOB)",
    "examples (id INTEGER PRIMARY KEY, row TEXT, good, score, passed, reason, coin, chance, kept)",
    "events (id INTEGER PRIMARY KEY, event TEXT)",
    "history (id INTEGER PRIMARY KEY, point TEXT)",
)

RECENT_EXAMPLES = 1200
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
    rows: int = 0
    judged: int = 0
    """The judge's verdicts so far. It is also the id of the latest example."""
    due: int = 0
    """The value of `judged` at which relearning has its next step to take."""
    setbacks: int = 0
    """Candidates in a row that were no better."""
    candidate_from: int | None = None
    """If a candidate is on trial, the last example that it was learned from."""
    failure_share: float = 0.0
    sides: list[list[float]] = field(default_factory=list)
    """With `failure_share`, the watch's small figures: its alarms, trust and most trust."""
    next_point: int = 0
    point_gap: int = 1


class Example(NamedTuple):
    """A judged row, with what the code had said of it."""

    id: int
    row: Row
    """Its label is the judge's verdict."""
    score: float | None
    passed: bool | None
    reason: str
    coin: float
    chance: float

    @property
    def was_overruled(self) -> bool:
        return self.passed is not None and self.passed != self.row.label


@dataclass
class State:
    """The state inside one transaction."""

    run: Run
    watch: Watch
    _connection: sqlite3.Connection

    def metrics(self) -> dict[str, float]:
        precision, recall = self.watch.ledger.estimates()
        return {
            "precision": precision,
            "recall": recall,
            "judge_share": self.watch.ledger.share("judged"),
            "version": float(self.run.version),
            "suspended": float(self.watch.is_suspended()),
        }

    def add_examples(self, examples: Sequence[Example]) -> None:
        """Their ids are set here. The oldest make room, unless they are kept."""
        values = []
        for _, row, *code in examples:
            self.run.judged += 1
            text = json.dumps([*row.arguments, row.group], default=str)
            values.append((self.run.judged, text, row.label, *code))
        self._connection.executemany("INSERT INTO examples VALUES (?,?,?,?,?,?,?,?,0)", values)
        oldest = self.run.judged - RECENT_EXAMPLES
        self._connection.execute("DELETE FROM examples WHERE id <= ? AND NOT kept", [oldest])

    def examples(self, after: int = 0) -> list[Example]:
        return self._select("id > ? ORDER BY id", after)

    def mistakes(self, passed: bool, count: int) -> list[Example]:
        """The latest rows on which the judge overruled this verdict of the code."""
        return self._select("passed = ? AND good != passed ORDER BY id DESC LIMIT ?", passed, count)

    def keep(self, examples: Sequence[Example]) -> None:
        """Keep these for every later verifier to learn from, until newer ones take their room."""
        ids = [[example.id] for example in examples]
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

    def _select(self, condition: str, *values: int) -> list[Example]:
        examples = []
        stored = self._connection.execute(f"SELECT * FROM examples WHERE {condition}", values)
        for number, text, good, score, passed, reason, coin, chance, _ in stored:
            query, output, context, group = json.loads(text)
            row = Row(query, output, context, good, number, group)
            passed = None if passed is None else bool(passed)
            examples.append(Example(number, row, score, passed, reason, coin, chance))
        return examples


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

    def close(self) -> None:
        self._database.close()


def _load(connection: sqlite3.Connection) -> State:
    text, counts, blocks = connection.execute("SELECT run, counts, blocks FROM state").fetchone()
    run = Run(**json.loads(text))
    targets = Targets(run.precision, run.recall)
    ledger = Ledger(targets, run.window, np.frombuffer(bytearray(blocks), BLOCK))
    seen, checked, wrong = np.frombuffer(bytearray(counts)).reshape(3, 2, -1)
    alarms, trust, most_trust = np.array(run.sides)
    watch = Watch(ledger, seen, checked, wrong, alarms, trust, most_trust, run.failure_share)
    return State(run, watch, connection)


def _save(state: State, connection: sqlite3.Connection) -> None:
    run, watch = state.run, state.watch
    run.sides = np.array([watch.alarms, watch.trust, watch.most_trust]).tolist()
    run.failure_share = watch.failure_share
    counts = np.array([watch.seen, watch.checked, watch.wrong])
    values = (json.dumps(vars(run)), counts.tobytes(), watch.ledger.blocks.tobytes())
    connection.execute("INSERT OR REPLACE INTO state VALUES (1, ?, ?, ?)", values)
