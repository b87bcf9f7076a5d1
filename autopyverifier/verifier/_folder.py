"""A verifier's files on disk."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autopyverifier.errors import InputError
from autopyverifier.export import FORMAT as FORMAT

SCRIPT = "verifier.py"
CARD = "card.json"
PARTS = "parts.py"
_COMPANIONS = ("report.html", "judge.json", PARTS, "test_verifier.py")


def script_hash(script: str) -> str:
    """The SHA-256 of a script. Line ends do not count, since version control may change them."""
    return hashlib.sha256(script.replace("\r\n", "\n").encode()).hexdigest()


def write_atomically(files: Mapping[Path, bytes]) -> None:
    """Put every file beside its place first, so that a full disk leaves the old ones whole."""
    suffix = f"{os.getpid()}.tmp"
    drafts = {path: path.with_name(f".{path.name}.{suffix}") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as draft:
                draft.write(content)
                os.fsync(draft.fileno())
        for path, draft_path in drafts.items():
            draft_path.replace(path)
    finally:
        for draft_path in drafts.values():
            if draft_path.exists():
                draft_path.unlink()


def refuse_overwrite(folder: Path, replacement: str | None = None) -> None:
    """Raise if writing a verifier to `folder` would destroy someone's work."""
    if any(place.is_file() for place in (folder, *folder.parents)):
        raise InputError(f"{folder} cannot be a folder, as a file is in the way: choose another.")
    if not (folder / SCRIPT).exists():
        strays = [] if read_card(folder) else [n for n in _COMPANIONS if (folder / n).exists()]
        if strays:
            raise _not_ours(folder / strays[0])
        return
    existing = script_hash(read_text(folder / SCRIPT))
    known = [read_card(folder).get("script_sha256"), replacement and script_hash(replacement)]
    if existing not in known:
        raise _not_ours(folder / SCRIPT)


def _not_ours(file: Path) -> InputError:
    return InputError(
        f"{file} has been edited, or was not written by `learn`. Choose another folder, or pass "
        "--force (force=True in Python) to overwrite it."
    )


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}): check the path.") from None


def read_card(folder: Path) -> dict[str, Any]:
    """The folder's card, or an empty one: a script works without it."""
    path = folder / CARD
    if not path.exists():
        return {}
    try:
        card = json.loads(read_text(path))
    except json.JSONDecodeError:
        card = None
    if not isinstance(card, dict) or not isinstance(card.get("format"), int):
        raise InputError(f"{path} is damaged: restore it, or delete it to use the script alone.")
    if card["format"] > FORMAT:
        raise InputError(
            f"{path} has format {card['format']} and this version reads up to {FORMAT}: "
            "upgrade autopyverifier."
        )
    return card


def read_companions(folder: Path) -> dict[str, bytes]:
    """The files that belong with a script and its card, by their names within the folder."""
    paths = [folder / name for name in _COMPANIONS]
    paths += sorted(folder.glob("search/**/*"))
    files = filter(Path.is_file, paths)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
