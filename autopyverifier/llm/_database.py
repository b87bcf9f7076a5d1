"""A SQLite file that threads and processes share, and that `kill -9` leaves whole."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autopyverifier.errors import InputError, RunError

_WAIT = 60.0  # Seconds, for another process's transaction.

_lock = threading.Lock()
_connections: dict[Path, sqlite3.Connection] = {}


def _close_all_and_hold() -> None:
    """A child must not inherit an open connection. Both processes connect again when they need."""
    _lock.acquire()
    while _connections:
        _connections.popitem()[1].close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_all_and_hold, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@dataclass(frozen=True)
class Database:
    """It holds no connection itself, so it can be pickled."""

    path: Path
    format: int
    tables: tuple[str, ...]

    def create(self) -> None:
        """Make the file, or check that the one which is there can be used."""
        self.close()  # The folder may have been deleted and made again.
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.transaction() as connection:
                self._check_format(connection)
                for table in self.tables:
                    connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                connection.execute(f"PRAGMA user_version = {self.format}")
        except OSError as error:
            problem = f"{self.path.parent} cannot be made ({error.strerror})"
            raise InputError(f"{problem}: choose another folder.") from error
        except RunError as error:
            raise InputError(str(error)) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are stored, or none. No other block runs meanwhile."""
        try:
            with _lock, self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        except sqlite3.Error as error:
            raise RunError(
                f"{self.path} cannot be used ({error}). Check that its disk is local and has "
                "room. If the file is damaged, restore it or choose another folder."
            ) from error

    def close(self) -> None:
        with _lock:
            if connection := _connections.pop(self.path, None):
                connection.close()

    def _connect(self) -> sqlite3.Connection:
        if self.path not in _connections:
            connection = sqlite3.connect(
                self.path, timeout=_WAIT, isolation_level=None, check_same_thread=False
            )
            _use_write_ahead_log(connection)
            _connections[self.path] = connection
        return _connections[self.path]

    def _check_format(self, connection: sqlite3.Connection) -> None:
        [stored] = connection.execute("PRAGMA user_version").fetchone()
        if stored > self.format:
            raise InputError(
                f"{self.path} has format {stored} and this version reads up to {self.format}: "
                "upgrade autopyverifier."
            )


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """A commit then waits for no disk. Of two processes that ask at once, one is refused."""
    try:
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
    connection.execute("PRAGMA synchronous = NORMAL")
