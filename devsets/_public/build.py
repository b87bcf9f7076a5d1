"""Build one public set, compare it with the published checksums, and write it."""

import gzip
import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from _files import write_atomically
from _public import human_labelled, machine_labelled, reasoning
from _public.example import Example
from _public.splits import pool, split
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
    "refusal": human_labelled.refusal,
    "hard_math": human_labelled.hard_math,
    "reasoning_steps": human_labelled.reasoning_steps,
    "instructions_fr": partial(machine_labelled.instructions, language="fr"),
    "theorems": reasoning.theorems,
    "sql": reasoning.sql,
    "game24": reasoning.game24,
    "puzzles": reasoning.puzzles,
    "plans": reasoning.plans,
}
WITH_POOL = ("qa_long", "grounding", "tool_calls")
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
        everything = list(READERS[name](source))
        parts = split(everything, HELD_BACK_MODELS.get(name, ()))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise RunError(
            f"The files for {name} are not in the expected format ({type(error).__name__}: "
            f"{error}). Check that {source} serves the pinned commits unchanged."
        ) from error
    if not parts:
        raise RunError(f"The files for {name} in {source} hold no rows. Check --source.")
    if name in WITH_POOL:
        parts["pool"] = pool(everything, parts.get("dev", []))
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
    found = {}
    for file, data in files.items():
        found[f"{name}/{file}"] = hashlib.sha256(data).hexdigest()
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
        if file == "pool.jsonl":  # Its checksum is of the text: gzip's bytes vary by system.
            file, data = f"{file}.gz", gzip.compress(data, mtime=0)
        write_atomically(out / name / file, data)
