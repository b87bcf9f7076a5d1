"""A learned verifier: its script, its card, and the means to run it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from autopyverifier.errors import InputError
from autopyverifier.export import Card, fingerprint, quoted_fingerprint, script_hash, sealed_as
from autopyverifier.rows import Columns, Row, Rubric, make_arguments, not_a_message, read_rows
from autopyverifier.verifier import _folder
from autopyverifier.verifier._engine import Arguments, Engine, Sandboxed, in_process, require_opt_in
from autopyverifier.verifier._rubric import rubric_of
from autopyverifier.verifier._timed import Program, Timed
from autopyverifier.verifier._verdict import Verdict, Verdicts, no_verdict
from autopyverifier_sandbox import Sandbox

if TYPE_CHECKING:
    from autopyverifier.verifier._extract import Extractor


class Verifier:
    """Made by `learn` and `load`. It can be pickled, and used from any thread."""

    by: str | None = None
    """The column that names each row's task, if it has several."""
    _running: Engine | None = None

    def __init__(
        self,
        script: str,
        card: Mapping[str, Any] | None = None,
        *,
        files: Mapping[str, bytes] | None = None,
        path: Path | None = None,
        trusted: bool = False,
        timed: Program | None = None,
        allow_exec: bool = False,
        extractor: "Extractor | None" = None,
    ) -> None:
        self.script = script
        """The text of `verifier.py`, which alone decides every verdict."""
        self.card: dict[str, Any] = dict(card or {})
        """What `card.json` holds. Empty for a script without one."""
        self.path = path
        """The script's file, if it was loaded from one."""
        self._files = dict(files or {})
        self._trusted = trusted
        self._timed = timed
        self.allow_exec = allow_exec
        """Whether its checks may run the code in an output."""
        self.extractor = extractor

    @cached_property
    def typed_card(self) -> Card | None:
        """The card as an object, or `None` for a script without one."""
        try:
            return Card.from_dict(self.card) if self.card else None
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The card is damaged ({error}): restore card.json, or delete it to use the "
                "script alone."
            ) from None

    @cached_property
    def stale(self) -> bool:
        """Whether the script's code has changed since it was certified. It then covers nothing."""
        sha256 = self.card.get("script_sha256")
        if sha256 == script_hash(self.script):
            return False
        certified = self.card.get("fingerprint") or sealed_as(self.script)
        if self.card and not certified:
            report = self.companion("report.html") or b""
            certified = quoted_fingerprint(report.decode(errors="replace"), sha256)
        return certified != fingerprint(self.script) if certified else bool(self.card)

    @cached_property
    def columns(self) -> Columns:
        """The columns that it was learned from, or that a reward function asks for by name."""
        stored = self.card.get("columns") or {}
        return Columns(**{**stored, "context": tuple(stored.get("context", ()))})

    @cached_property
    def rubric(self) -> Rubric | None:
        """Where its criteria come from, if it was learned on rubrics."""
        return rubric_of(self)

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The context fields without which it gives no verdict."""
        return () if self.stale else tuple(self.card.get("needs", ()))

    @property
    def tasks(self) -> Mapping[str, "Verifier"]:
        """The verifier of each task. A single one is its own only task, whose name is empty."""
        return {"": self}

    def with_tasks(self, tasks: Mapping[str, "Verifier"]) -> "Verifier":
        """This verifier, with those of some tasks replaced."""
        return tasks.get("", self)

    def task_of(self, row: Row) -> str:
        return ""

    def divide(self, rows: Iterable[Row]) -> dict[str, list[Row]]:
        """The rows of each task that has any."""
        divided = defaultdict(list)
        for row in rows:
            divided[self.task_of(row)].append(row)
        return dict(sorted(divided.items()))

    def folder_of(self, task: str, folder: Path) -> Path:
        """Where a task's files are, if `folder` holds this verifier."""
        return folder

    def verify(self, query: Any, output: Any, context: Mapping[str, Any] | None = None) -> Verdict:
        """Judge one output. `query` and `output` are text or chat messages."""
        row = Row(*make_arguments(query, output, context), not_a_message=not_a_message(output))
        return self.verify_row(row)

    def verify_row(self, row: Row) -> Verdict:
        """Judge one row, without the threads that `stream` starts."""
        row, failure = self.extractor.fill(row) if self.extractor else (row, None)
        return self._vouch(row, failure, self._engine().one(row.arguments))

    def verify_many(self, rows: Any) -> Verdicts:
        """Judge a file, a list of dicts, a DataFrame or a Dataset, on all cores and in order."""
        pairs = self.stream(read_rows(rows, learned=self.columns))
        return Verdicts((verdict for _, verdict in pairs), rows)

    def stream(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Verdict]]:
        """Judge rows as they come, in order and in bounded memory."""
        faults = []

        def until_faulty() -> Iterator[Row]:
            try:
                for row in rows:
                    self.task_of(row)
                    yield row
            except InputError as error:  # The rows before a faulty one still get their verdicts.
                faults.append(error)

        yield from self._stream(until_faulty())
        if faults:
            raise faults[0]

    def _stream(self, rows: Iterator[Row]) -> Iterator[tuple[Row, Verdict]]:
        filled = self.extractor.stream(rows) if self.extractor else ((row, None) for row in rows)
        waiting: deque[tuple[Row, str | None]] = deque()

        def arguments() -> Iterator[Arguments]:
            for row, failure in filled:
                waiting.append((row, failure))
                yield row.arguments

        for verdict in self._engine().many(arguments()):
            row, failure = waiting.popleft()
            yield row, self._vouch(row, failure, verdict)

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the script, the card, the report and the journal to a folder."""
        if not force:
            _folder.refuse_overwrite(Path(folder), self.script)
        _folder.write_verifier(Path(folder), self.script, self.card, self.companions())

    def companion(self, name: str) -> bytes | None:
        """A file that belongs with the script, such as `judge.json`."""
        if name not in self._files and self.path and (file := self.path.parent / name).is_file():
            return file.read_bytes()
        return self._files.get(name)

    def companions(self) -> dict[str, bytes]:
        stored = _folder.read_companions(self.path.parent) if self.card and self.path else {}
        return stored | self._files

    def add_companion(self, name: str, content: bytes) -> None:
        self._files[name] = content

    def close(self) -> None:
        """Stop the worker processes. They start again if the verifier is used."""
        if running := vars(self).pop("_running", None):
            running.close()

    def __enter__(self) -> Self:
        self._engine()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_running"}

    def __repr__(self) -> str:
        return f"<Verifier {self.path or 'in memory'}>"

    def _vouch(self, row: Row, failure: str | None, verdict: Verdict) -> Verdict:
        """`failure` is that of extracting the row's fields."""
        if self.card.get("takes_json") is False:
            failure = failure or row.not_a_message
        if failure:
            return no_verdict(failure)
        return verdict.doubted("edited") if self.stale else verdict

    def _engine(self) -> Engine:
        if running := self._running:
            return running
        name = str(self.path or _folder.SCRIPT)
        require_opt_in(self.script, name, self.allow_exec)
        engine: Engine
        if self._timed:
            engine = Timed(self._timed)
            if self._timed.function:
                self.columns = engine.columns
        elif self._trusted:
            engine = in_process(self.script, name)
        else:
            engine = Sandboxed(self.script, name, Sandbox(allow_exec=self.allow_exec))
        # Of two threads, one wins. A lock would be copied while held by a fork in a third.
        kept: Engine = vars(self).setdefault("_running", engine)
        if kept is not engine:
            engine.close()
        return kept
