"""Keep two commands from writing one file."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autopyverifier.errors import InputError


@contextmanager
def sole_writer(out: Path) -> Iterator[None]:
    """Hold `NAME.lock`. The system lets go of it if the process dies."""
    path = out.with_name(out.name + ".lock")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    except OSError as error:
        raise unwritable(out, error) from None
    with file:
        if not _take(file.fileno(), path):
            raise InputError(
                f"Another command is writing {out}. Wait for it, or choose another --out."
            )
        try:
            yield
        finally:
            if sys.platform != "win32":  # There, an open file cannot be deleted.
                path.unlink(missing_ok=True)


def unwritable(out: Path, error: OSError) -> InputError:
    return InputError(f"--out {out} cannot be written ({error.strerror}): choose another file.")


def _take(descriptor: int, path: Path) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have deleted the file since it was opened here.
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False
    except OSError:  # Some network file systems have no locks.
        return True
