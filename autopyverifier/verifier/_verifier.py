"""A learned verifier: its script, its card, and the means to run it."""

import json
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from autopyverifier.errors import InputError
from autopyverifier.rows import Columns, Row, make_arguments, read_rows
from autopyverifier.verifier import _folder
from autopyverifier.verifier._engine import Arguments, Engine, Sandboxed, Trusted
from autopyverifier.verifier._verdict import Verdict
from autopyverifier_sandbox import Sandbox


class Verifier:
    """Made by `learn` and `load`. It can be pickled, and used from any thread."""

    def __init__(
        self,
        script: str,
        card: Mapping[str, Any] | None = None,
        *,
        files: Mapping[str, bytes] | None = None,
        path: Path | None = None,
        trusted: bool = False,
    ) -> None:
        self.script = script
        """The text of `verifier.py`, which alone decides every verdict."""
        self.card: dict[str, Any] = dict(card or {})
        """What `card.json` holds. Empty for a script without one."""
        self.path = path
        """The script's file, if it was loaded from one."""
        self._files = files
        self._trusted = trusted
        self._lock = threading.Lock()
        self._running: Engine | None = None

    @property
    def stale(self) -> bool:
        """Whether the script has changed since the card's figures were measured."""
        return bool(self.card) and self.card.get("script_sha256") != _folder.script_hash(
            self.script
        )

    @property
    def columns(self) -> Columns:
        """The columns that it was learned from."""
        stored = dict(self.card.get("columns", {}))
        return Columns(**{**stored, "context": tuple(stored.get("context", ()))})

    @property
    def needs(self) -> tuple[str, ...]:
        """The context fields without which it gives no verdict."""
        return () if self.stale else tuple(self.card.get("needs", ()))

    def verify(self, query: Any, output: Any, context: Mapping[str, Any] | None = None) -> Verdict:
        """Judge one output. `query` and `output` are text or chat messages."""
        return self._engine().one(make_arguments(query, output, context))

    def verify_many(self, rows: Any) -> list[Verdict]:
        """Judge a file, a list of dicts, a DataFrame or a Dataset, on all cores and in order."""
        return [verdict for _, verdict in self.stream(read_rows(rows, learned=self.columns))]

    def stream(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Verdict]]:
        """Judge rows as they come, in order and in bounded memory."""
        waiting: deque[Row] = deque()
        unreadable: list[InputError] = []

        def arguments() -> Iterator[Arguments]:
            try:
                for row in rows:
                    waiting.append(row)
                    yield row.arguments
            except InputError as error:  # The rows before a broken one still get their verdicts.
                unreadable.append(error)

        for verdict in self._engine().many(arguments()):
            yield waiting.popleft(), verdict
        if unreadable:
            raise unreadable[0]

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the script, the card, the report and the journal to a folder."""
        folder = Path(folder)
        if not force:
            _folder.refuse_overwrite(folder, self.script)
        files = dict(self._files or {})
        if self._files is None and self.card and self.path:
            files = _folder.read_companions(self.path.parent)
        files[_folder.SCRIPT] = self.script.encode()
        if self.card:
            files[_folder.CARD] = (json.dumps(self.card, indent=2) + "\n").encode()
        try:
            _folder.write_atomically({folder / name: data for name, data in files.items()})
        except OSError as error:
            problem = f"{folder} cannot be written ({error.strerror})"
            raise InputError(f"{problem}: free some space, or choose another folder.") from error

    def close(self) -> None:
        """Stop the worker processes. They start again if the verifier is used."""
        with self._lock:
            running, self._running = self._running, None
        if running:
            running.close()

    def __enter__(self) -> Self:
        self._engine()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lock": None, "_running": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())

    def __repr__(self) -> str:
        checks = ", ".join(check["name"] for check in self.card.get("checks", ()))
        return f"<Verifier {checks or self.path or 'without checks'}>"

    def _engine(self) -> Engine:
        if running := self._running:
            return running
        # Started outside the lock, which a fork in another thread would otherwise copy while held.
        name = str(self.path or _folder.SCRIPT)
        engine = (
            Trusted(self.script, name) if self._trusted else Sandboxed(self.script, name, Sandbox())
        )
        with self._lock:
            running = self._running = self._running or engine
        if running is not engine:
            engine.close()
        return running


def load(path: str | PathLike[str], *, trusted: bool = False) -> Verifier:
    """Open a verifier's folder or script.

    It runs in the sandbox. With `trusted=True` it runs in this process, with no time limit.
    """
    path = Path(path)
    script = path / _folder.SCRIPT if path.is_dir() else path
    if not script.is_file():
        raise InputError(
            f"{script} does not exist. Name a folder written by `autopyverifier learn`, "
            "or the script in it."
        )
    card = _folder.read_card(script.parent) if script.name == _folder.SCRIPT else {}
    verifier = Verifier(_folder.read_text(script), card, path=script, trusted=trusted)
    if verifier.stale:
        warnings.warn(
            f"{script} has been edited, so the figures and the error bound in its card are stale. "
            "Measure it again with `autopyverifier eval`.",
            stacklevel=2,
        )
    return verifier.__enter__()
