"""Records from other libraries' files and objects. None is imported to recognise its types."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sized
from io import IOBase
from pathlib import Path
from typing import IO, Any

from autopyverifier.errors import InputError, missing_extra
from autopyverifier.rows._table import Placed, Record, Table
from autopyverifier.rows._values import plain_scalar

_BATCH = 256


def read_parquet(file: IO[bytes], name: str) -> Iterator[Placed]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("tables", f"Reading the Parquet file {name}") from None
    try:
        with file:
            parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            batches = parquet.iter_batches(batch_size=_BATCH, use_threads=False)
            yield from _place(_from_arrow(batches), f"{name}:")
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Is it whole?") from None


def read_inspect_log(file: Path) -> Iterator[Placed]:
    try:
        from inspect_ai.log import read_eval_log_samples
    except ImportError:
        raise InputError(
            f"Reading {file.name} needs Inspect. Install inspect-ai here, or save the log as JSON "
            f"with: inspect log dump {file}"
        ) from None
    samples = read_eval_log_samples(str(file), all_samples_required=False)
    records = (sample.model_dump(mode="json", exclude={"events"}) for sample in samples)
    yield from _place(records, f"{file.name}:")


def open_objects(source: Any) -> Table:
    """A DataFrame, an Arrow table, a Dataset, or any iterable of dicts."""
    if hasattr(source, "iter_rows"):  # Polars.
        return Table("the table", _place(map(_unpadded, source.iter_rows(named=True))), "frame")
    if hasattr(source, "itertuples"):
        return Table("the table", _place(_from_pandas(source)), "frame")
    if hasattr(source, "to_batches"):
        return Table("the table", _place(_from_arrow(source.to_batches(_BATCH))), "frame")
    if isinstance(source, Mapping | bytes | IOBase) or not isinstance(source, Iterable):
        raise InputError(
            f"Cannot read rows from a {type(source).__name__}. Pass a path, a list with a dict for "
            "each row, a DataFrame, or one split of a dataset."
        )
    rows = _from_dataset(source) if hasattr(source, "with_format") else source
    return Table("the data", _place(rows), "objects", not isinstance(source, Sized))


def _place(rows: Iterable[Any], prefix: str = "row ") -> Iterator[Placed]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(
                f"{prefix}{number} is a {type(row).__name__}. "
                'Each row must be a dict, such as {"query": "...", "output": "..."}.'
            )
        yield f"{prefix}{number}", as_record(row)


def as_record(row: Mapping[Any, Any]) -> Record:
    return {str(key): plain_scalar(value) for key, value in row.items()}


def _from_pandas(frame: Any) -> Iterator[Record]:
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise InputError("The DataFrame has two columns of one name. Rename one.")
    # One missing value turns a column of integers into floats.
    widened = {
        name
        for name, column in frame.items()
        if column.dtype.kind == "f" and column.hasnans and (column.dropna() % 1 == 0).all()
    }
    for values in frame.itertuples(index=False, name=None):
        record = dict(zip(frame.columns, map(plain_scalar, values), strict=True))
        record |= {name: int(record[name]) for name in widened if record[name] is not None}
        yield {key: unpad(value) if _holds_array(value) else value for key, value in record.items()}


def _holds_array(value: Any) -> bool:
    """pandas gives Arrow's lists as NumPy arrays, which shows where a value came from."""
    items = value.values() if isinstance(value, dict) else [value]
    return any(type(item).__name__ == "ndarray" for item in items)


def _from_dataset(dataset: Any) -> Iterator[Record]:
    exact = [name for name, kind in (dataset.features or {}).items() if "Json(" in repr(kind)]
    return (_unpadded(row, exact) for row in dataset.with_format(None))


def _from_arrow(batches: Iterable[Any]) -> Iterator[Record]:
    return (_unpadded(row) for batch in batches for row in batch.to_pylist())


def _unpadded(record: Record, exact: Container[str] = ()) -> Record:
    return {name: value if name in exact else unpad(value) for name, value in record.items()}


def unpad(value: Any) -> Any:
    """Arrow gives each object in a column the keys of all the others, set to null. Undo that."""
    if type(value).__name__ == "ndarray":
        value = value.tolist()
    if isinstance(value, dict):
        return {key: unpad(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # Arrow's map type.
            return {key: unpad(item) for key, item in value}
        return [unpad(item) for item in value]
    return value
