"""Build one public set, compare it with the published checksums, and write it."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from _files import write_atomically
from _public import human_labelled, machine_labelled
from _public.example import Example
from _public.splits import split
from autopyverifier.errors import RunError

HERE = Path(__file__).parent
READERS: dict[str, Callable[[str], Iterable[Example]]] = {
    "qa_short": human_labelled.qa_short,
    "qa_long": human_labelled.qa_long,
    "grounding": human_labelled.grounding,
    "open_ended": human_labelled.open_ended,
    "math": machine_labelled.math,
    "tool_calls": machine_labelled.tool_calls,
    "instructions": machine_labelled.instructions,
    "code": machine_labelled.code,
    "agent_runs": machine_labelled.agent_runs,
}
HELD_BACK_MODELS = {
    "qa_long": ("newbing",),
    "grounding": ("t5",),
    "math": ("Llama",),
    "tool_calls": ("Llama",),
    "instructions": ("claude", "Mistral"),
    "code": ("starcoder",),
}


def build(name: str, source: str) -> dict[str, bytes]:
    """Return the content of the set's data files, by file name."""
    try:
        parts = split(READERS[name](source), HELD_BACK_MODELS.get(name, ()))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise RunError(
            f"The files for {name} are not in the expected format ({type(error).__name__}: "
            f"{error}). Check that {source} serves the pinned commits unchanged."
        ) from error
    if not parts:
        raise RunError(f"The files for {name} in {source} hold no rows. Check --source.")
    return {
        f"{part}.jsonl": "".join(example.line() for example in examples).encode()
        for part, examples in parts.items()
    }


def verify(name: str, files: dict[str, bytes]) -> None:
    """Raise unless `files` are exactly the set's published files."""
    published = {}
    for line in (HERE / "SHA256SUMS").read_text(encoding="utf-8").splitlines():
        checksum, path = line.split()
        if path.startswith(f"{name}/"):
            published[path] = checksum
    found = {f"{name}/{file}": hashlib.sha256(data).hexdigest() for file, data in files.items()}
    wrong = sorted(path for path in published | found if published.get(path) != found.get(path))
    if wrong:
        raise RunError(
            f"Checksum mismatch in {', '.join(wrong)}, so {name} was not written. "
            "Check --source, or pass --no-verify to keep a set that differs from the benchmark."
        )


def write(name: str, files: dict[str, bytes], out: Path) -> None:
    """Make `out/name` a folder that `autopyverifier learn` takes."""
    task = (HERE / "tasks" / f"{name}.md").read_bytes()
    for file, data in {**files, "task.md": task}.items():
        write_atomically(out / name / file, data)
