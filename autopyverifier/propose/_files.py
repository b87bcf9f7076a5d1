"""The user's own check files."""

from collections.abc import Callable, Iterable, Sequence
from importlib.util import decode_source
from os import PathLike
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.export import SourceError, read_bundle
from autopyverifier.propose._proposal import Proposal
from autopyverifier.rows import Row
from autopyverifier.verifier import RewardFile, read_text, split_function


class FileProposer:
    """Proposes each named file, each `.py` file in a named folder, and each `FILE.py:FUNCTION`."""

    def __init__(self, paths: Iterable[str | PathLike[str]], notify: Callable[[str], None]) -> None:
        self.requires: dict[str, str] = {}
        """The fields that bundles in the paper's format want a model to extract, with their use."""
        self._proposals: list[Proposal] = []
        for path, function in map(split_function, paths):
            if function is not None:
                source = RewardFile(read_text(path), path, function).as_checks()
                self._proposals.append(Proposal(f"{path.name}:{function}", source, "file"))
                continue
            for file in _python_files(path):
                try:
                    self._proposals.append(Proposal(file.name, self._read(file), "file"))
                except (OSError, UnicodeDecodeError, SyntaxError) as error:
                    notify(f"Skipped {file.name}: it cannot be read as UTF-8 text ({error}).")
                except SourceError as error:
                    notify(f"Skipped {file.name}: {error}")

    def propose(self, rows: Sequence[Row]) -> list[Proposal]:
        return self._proposals

    def _read(self, file: Path) -> str:
        data = file.read_bytes()
        is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        source = data.decode("utf-16") if is_utf16 else decode_source(data)
        if bundle := read_bundle(source):
            self.requires = bundle.requires | self.requires
            return bundle.as_checks()
        return source


def _python_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.py")) if path.is_dir() else [path]
    if not files or not path.exists():
        problem = "holds no .py file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}: --checks takes a Python file, or a folder of them.")
    return files
