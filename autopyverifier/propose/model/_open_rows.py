"""The rows that a prompt may show, in a file, so that its reader can try a draft on them."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.rows import Row
from autopyverifier.verifier import read_text

OPEN_ROWS_FILE = "open-rows.jsonl"
_FIELDS = ("query", "output", "context", "label", "group")


def try_command(out: Path, allow_exec: bool) -> str:
    command = ["autopyverifier", "try", str(out.resolve()), "DRAFT.py"]
    if allow_exec:
        command.append("--allow-exec")
    return shlex.join(command)


def dump_open_rows(rows: Mapping[int, Row]) -> bytes:
    """One JSON line for each row. Its `id` is its number in the prompts."""
    lines = []
    for number, row in rows.items():
        fields = {name: getattr(row, name) for name in _FIELDS}
        lines.append(json.dumps({"id": number, **fields}) + "\n")
    return "".join(lines).encode()


def read_open_rows(out: Path) -> dict[int, Row]:
    path = out / OPEN_ROWS_FILE
    if not path.is_file():
        raise InputError(
            f"No prompt is waiting in {out}. Name first the --out folder of `learn --ask`, and "
            "then the draft."
        )
    try:
        records = map(json.loads, read_text(path).splitlines())
        return {record["id"]: Row(**record) for record in records}
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged: run `learn --ask` again to rewrite it.") from None
