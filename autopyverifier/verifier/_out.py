"""Claim the place that a command will write, before its work starts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from autopyverifier.errors import InputError
from autopyverifier.verifier._folder import TASKS, refuse_overwrite, refuse_single, unwritable


@contextmanager
def claim_folder(
    folder: Path | None, *, force: bool = False, by: str | None = None
) -> Iterator[None]:
    """Hold a verifier's folder. Without `force`, refuse one in which someone's work would be lost.

    `by` is set if it is to hold several tasks. `None` claims nothing.
    """
    if folder is None:
        yield
        return
    with _locked(folder / ".lock", folder):
        if by:
            refuse_single(folder)
        elif not force and (folder / TASKS).exists():
            raise InputError(
                f"{folder} holds several tasks, which a single verifier would hide. Choose another "
                "folder, such as one task's, or pass --force (force=True in Python)."
            )
        if not force:
            refuse_overwrite(folder)
        yield


@contextmanager
def claim_file(file: Path | None, is_ours: Callable[[Path], bool]) -> Iterator[None]:
    """Hold a file. One with content may be replaced only if `is_ours` knows it as ours.

    `None`, a device or a pipe claims nothing.
    """
    if file and file.is_dir():
        raise InputError(f"{file} is a folder: name a file.")
    if file is None or (file.exists() and not file.is_file()):
        yield
        return
    target = file.resolve()
    with _locked(target.with_name(f".{target.name}.lock"), file):
        if file.exists() and file.stat().st_size and not is_ours(file):
            raise InputError(
                f"{file} holds something that this command did not write, which would be lost. "
                "Choose another file, or delete that one."
            )
        yield


@contextmanager
def _locked(lock: Path, out: Path) -> Iterator[None]:
    """Making the lock shows that the place can be written. It ends with the process."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            for folder in reversed(lock.parents):
                if folder.is_file():
                    raise InputError(f"The file {folder} is in the way of {out}: choose another.")
                if not folder.exists():
                    folder.mkdir(exist_ok=True)
                    stack.callback(_tidy, folder.rmdir)
            stack.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise InputError(
                f"Another command is writing {out}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise unwritable(out, error) from None
        stack.callback(_tidy, lock.unlink)
        yield


def _tidy(remove: Callable[[], None]) -> None:
    """A folder that was written to stays, and so does an open file on Windows."""
    with suppress(OSError):
        remove()
