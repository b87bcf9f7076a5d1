"""Find the data and the task in a dev set's folder."""

import os
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.rows._decode import read_lines
from autopyverifier.rows._table import ignore

DATA_SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".csv", ".tsv", ".parquet", ".xlsx")
# The second name of each pair is the one that the AutoPyVerifier paper's sets use.
_DATA = [stem + suffix for stem in ("dev", "devset") for suffix in DATA_SUFFIXES]
_TASKS = ("task.md", "task_description.txt")


def find_devset(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The data file, and the text of the task if `path` is a folder that has one."""
    path = Path(path).expanduser()
    if not path.is_dir():
        if not path.exists() and str(path) != "-":
            raise InputError(f"{path} does not exist. Give a data file, or a dev set's folder.")
        return path, None
    files = {file.name.lower(): file for file in sorted(path.glob("*")) if file.is_file()}
    task = next((_read(files[name]) for name in _TASKS if name in files), None)
    for name in _DATA:
        if name in files:
            return files[name], task
    raise InputError(f"{path} holds no dev.jsonl. Add one, or name the data file itself.")


def read_task(task: str | os.PathLike[str]) -> str:
    """The task in words, given as the words or as a file that holds them."""
    text = str(task)
    looks_like_a_file = len(text.split()) == 1 and text.endswith((".md", ".txt"))
    is_file = os.path.isfile(text)  # noqa: PTH113 - Path.is_file raises for a long text.
    if is_file or looks_like_a_file or isinstance(task, os.PathLike):
        text = _read(Path(text))
    return text.strip()


def _read(file: Path) -> str:
    try:
        with file.open("rb") as data:
            return "".join(read_lines(data, file.name, ignore)).replace("\r\n", "\n")
    except OSError as error:
        raise InputError(f"{file} cannot be read ({error.strerror}). Check the path.") from None
