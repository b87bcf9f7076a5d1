"""Replies on disk, shared by every process of one user.

Only a hash of the request is stored. A cache that cannot be used costs calls, never results.
"""

import json
import logging
import os
import sqlite3
import threading
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autopyverifier.llm._reply import Reply, Token, Usage

FILE_NAME = "replies-1.sqlite3"
"""A new format gets a new file, so that two releases can share the folder."""

# A child process that inherits an open connection also inherits SQLite's belief that the file is
# locked. So connections last for one statement, and a fork waits for that statement.
_CONNECTED = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_CONNECTED.acquire,
        after_in_parent=_CONNECTED.release,
        after_in_child=_CONNECTED.release,
    )


def cache_folder() -> Path | None:
    """`AUTOPYVERIFIER_CACHE`, or else the user's cache folder. None if it is set to `off`."""
    if chosen := os.environ.get("AUTOPYVERIFIER_CACHE"):
        return None if chosen.lower() == "off" else Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("autopyverifier", appauthor=False, opinion=False)


class ReplyCache:
    """A map from a request's hash to its reply. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._warned = False

    def get(self, key: str) -> Reply | None:
        found = self._execute("SELECT reply FROM replies WHERE key = ?", key)
        if found is None:
            return None
        try:
            stored = json.loads(found[0])
            stored["usage"] = Usage(**stored["usage"])
            stored["tokens"] = tuple(
                Token(text, tuple((other, p) for other, p in alternatives))
                for text, alternatives in stored["tokens"]
            )
            return Reply(**stored, cached=True, key=key)
        except (LookupError, TypeError, ValueError):
            return None

    def put(self, reply: Reply) -> None:
        stored = asdict(reply)
        del stored["cached"], stored["key"]
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", reply.key, json.dumps(stored))

    def delete(self, key: str) -> None:
        self._execute("DELETE FROM replies WHERE key = ?", key)

    def _execute(self, statement: str, *values: str) -> Any:
        if self._folder is None:
            return None
        path = self._folder / FILE_NAME
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                _CONNECTED,
                closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database,
            ):
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)"
                )
                return database.execute(statement, values).fetchone()
        except (OSError, sqlite3.Error) as error:
            if not self._warned:
                self._warned = True
                logging.getLogger("autopyverifier").warning(
                    "Replies are not being cached: %s (%s). Delete that file, or set "
                    "AUTOPYVERIFIER_CACHE to a folder that you can write to.",
                    path,
                    error,
                )
            return None
