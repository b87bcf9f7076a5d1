"""Verdicts as Arrow columns, and as a Parquet file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autopyverifier.errors import missing_extra
from autopyverifier.rows import Row
from autopyverifier.verifier import Verdict

_ROWS_IN_GROUP = 50_000


def verdict_type() -> Any:
    """Stated, since a batch with no error in it would otherwise get a type of its own."""
    import pyarrow

    flag, text = pyarrow.bool_(), pyarrow.string()
    kinds = dict.fromkeys(Verdict._fields, text)
    kinds.update(passed=flag, score=pyarrow.float64(), covered=flag, failed=pyarrow.list_(text))
    part = pyarrow.struct({name: kinds[name] for name in kinds if name != "parts"})
    return pyarrow.struct(kinds | {"parts": pyarrow.list_(part)})


def storable(verdict: Verdict) -> dict[str, Any]:
    fields = verdict._asdict()
    texts = {name: _utf8(value) for name, value in fields.items() if isinstance(value, str)}
    return fields | texts | {"parts": list(map(storable, verdict.parts))}


def _utf8(text: str) -> str:
    """Arrow refuses a lone surrogate, which a reason may quote from a row."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[Row, Verdict], None]]:
    """Ids are stored as text: a stream cannot know that later ones will all be numbers."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("tables", "Writing Parquet") from None
    schema = pyarrow.schema([("id", pyarrow.string()), *verdict_type()])
    group: list[dict[str, Any]] = []

    def flush() -> None:
        table = pyarrow.Table.from_pylist(group, schema)
        group.clear()
        writer.write_table(table)

    def write(row: Row, verdict: Verdict) -> None:
        group.append({"id": _utf8(str(row.id)), **storable(verdict)})
        if len(group) == _ROWS_IN_GROUP:
            flush()

    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        try:
            yield write
        finally:
            flush()
