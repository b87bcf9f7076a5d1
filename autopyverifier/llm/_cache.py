"""Replies on disk, shared by every process of one user.

Only a hash of the request is stored. A cache that cannot be used costs calls, never results.
"""

import json
import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError, RunError
from autopyverifier.llm._database import Database
from autopyverifier.llm._reply import Reply, Token, Usage

FILE_NAME = "replies-1.sqlite3"
"""A new format gets a new file, so that two releases can share the folder."""
_TABLES = ("replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)",)


def cache_folder() -> Path | None:
    """`AUTOPYVERIFIER_CACHE`, or else the user's cache folder. None if it is set to `off`."""
    if chosen := os.environ.get("AUTOPYVERIFIER_CACHE"):
        return None if chosen.lower() == "off" else Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("autopyverifier", appauthor=False, opinion=False)


class ReplyCache:
    """A map from a request's hash to its reply. With no folder, it keeps nothing."""

    _is_open = False

    def __init__(self, folder: Path | None) -> None:
        self._database = folder and Database(folder / FILE_NAME, 0, _TABLES)

    def get(self, key: str) -> Reply | None:
        found = self.execute("SELECT reply FROM replies WHERE key = ?", key)
        try:
            stored = json.loads(found[0])
            stored["usage"] = Usage(**stored["usage"])
            stored["tokens"] = tuple(
                Token(text, tuple(map(tuple, others))) for text, others in stored["tokens"]
            )
            return Reply(**stored, cached=True, key=key)
        except (LookupError, TypeError, ValueError):  # It is absent, or damaged.
            return None

    def put(self, reply: Reply) -> None:
        stored = asdict(reply)
        del stored["cached"], stored["key"]
        self.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", reply.key, json.dumps(stored))

    def execute(self, statement: str, *values: str) -> Any:
        if not (database := self._database):
            return None
        try:
            if not self._is_open:
                database.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                database.create()
                self._is_open = True
            with database.transaction() as connection:
                return connection.execute(statement, values).fetchone()
        except (InputError, OSError, RunError) as error:
            self._database = None
            logging.getLogger("autopyverifier").warning(
                "Replies are not being cached: %s Or set AUTOPYVERIFIER_CACHE.", error
            )
            return None
