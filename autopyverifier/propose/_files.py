"""The user's own check files."""

import io
import tokenize
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.propose._proposal import Proposal
from autopyverifier.rows import Row


class FileProposer:
    """Proposes each named file, and each `.py` file in a named folder."""

    def __init__(self, paths: Iterable[str | PathLike[str]], notify: Callable[[str], None]) -> None:
        self._files = [file for path in paths for file in _python_files(Path(path))]
        self._notify = notify

    def propose(self, rows: Sequence[Row]) -> Iterator[Proposal]:
        for file in self._files:
            try:
                yield Proposal(file.name, _decode(file.read_bytes()), "file")
            except (OSError, UnicodeDecodeError, SyntaxError) as error:
                self._notify(f"Skipped {file}: it cannot be read as UTF-8 text ({error}).")


def _python_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.py")) if path.is_dir() else [path]
    if not files or not path.exists():
        problem = "holds no .py file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}: --checks takes a Python file, or a folder of them.")
    return files


def _decode(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16")
    return data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
