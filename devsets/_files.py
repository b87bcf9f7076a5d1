"""Writing that both commands share."""

from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a stopped run never leaves half a set."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)
