"""A verifier's files on disk."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.export import FORMAT, script_hash

SCRIPT = "verifier.py"
CARD = "card.json"
TASKS = "tasks.json"
PARTS = "parts.py"
_COMPANIONS = ("report.html", "judge.json", PARTS, "test_verifier.py")


def write_atomically(files: Mapping[Path, bytes]) -> None:
    """Put every file beside its place first, so that a full disk leaves the old ones whole."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as draft:
                draft.write(content)
                os.fsync(draft.fileno())
        for path, draft_path in drafts.items():
            draft_path.replace(path)
    finally:
        for draft_path in filter(Path.exists, drafts.values()):
            draft_path.unlink()


def write_verifier(
    folder: Path, script: str, card: Mapping[str, Any], companions: Mapping[str, bytes]
) -> None:
    files = {**companions, SCRIPT: script.encode()}
    if card:
        files[CARD] = as_json(card)
    has_old_parts = (folder / CARD).exists() and PARTS not in files
    try:
        write_atomically({folder / name: content for name, content in files.items()})
        if has_old_parts:
            (folder / PARTS).unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error


def unwritable(out: Path, error: OSError) -> InputError:
    return InputError(
        f"{out} cannot be written ({error.strerror}): free some space, or choose another place."
    )


def refuse_overwrite(folder: Path, replacement: str | None = None) -> None:
    """Raise if writing a verifier to `folder` would destroy someone's work."""
    card = read_card(folder)
    theirs = [name for name in _COMPANIONS if not card and (folder / name).exists()]
    if (folder / SCRIPT).exists():
        known = [card.get("script_sha256"), replacement and script_hash(replacement)]
        theirs = [] if script_hash(read_text(folder / SCRIPT)) in known else [SCRIPT]
    if theirs:
        raise InputError(
            f"{folder / theirs[0]} has been edited, or was not written by `learn`. Choose another "
            "folder, or pass --force (force=True in Python) to overwrite it."
        )


def refuse_single(folder: Path) -> None:
    """A script at the top of the folder would be loaded in place of the tasks."""
    if (folder / SCRIPT).exists():
        raise InputError(f"{folder} holds a single verifier: choose another folder for the tasks.")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}): check the path.") from None


def read_card(folder: Path) -> dict[str, Any]:
    """The folder's card, or an empty one: a script works without it."""
    if not (folder / CARD).exists():
        return {}
    return read_json(folder / CARD, FORMAT, "delete it to use the script alone")


def read_json(path: Path, newest: int, fix: str) -> dict[str, Any]:
    """A stored object, whose `format` is at most `newest`."""
    try:
        stored: dict[str, Any] = json.loads(read_text(path))
        if stored["format"] > newest:
            raise InputError(f"{path} has a newer format than {newest}: upgrade autopyverifier.")
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{path} is damaged: restore it, or {fix}.") from None
    return stored


def as_json(stored: Mapping[str, Any]) -> bytes:
    return (json.dumps(stored, indent=2) + "\n").encode()


def read_companions(folder: Path) -> dict[str, bytes]:
    """The files that belong with a script and its card, by their names within the folder."""
    files = filter(Path.is_file, [*map(folder.joinpath, _COMPANIONS), *folder.glob("search/**/*")])
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(files)}
