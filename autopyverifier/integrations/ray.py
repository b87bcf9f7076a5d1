"""A verifier on a Ray cluster: a Ray Data stage, and the stream behind `run --ray`."""

import copy
import functools
import logging
import pickle
import socket
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from autopyverifier.errors import InputError, RunError, missing_extra
from autopyverifier.integrations._parquet import storable, verdict_type
from autopyverifier.integrations._reward import Source, _open
from autopyverifier.rows import Columns, Row, read_rows
from autopyverifier.verifier import Verdict, Verifier
from autopyverifier.verifier._engine import Arguments, Sandboxed
from autopyverifier_sandbox import Sandbox

if TYPE_CHECKING:
    from autopyverifier.hybrid import Router

try:
    import ray
except ImportError:
    raise missing_extra("ray", "Running on Ray") from None

__all__ = ["verify_dataset"]

_RETRIES = 10
_BATCH_SECONDS = 1.0
_FIRST_BATCH, _LARGEST_BATCH = 16, 4096
_BATCH_CHARS = 8_000_000


def verify_dataset(
    dataset: Any,
    verifier: Source,
    *,
    into: str = "verdict",
    columns: Mapping[str, Any] | None = None,
    batch_size: int = 1024,
) -> Any:
    """Add a column of verdicts to a `ray.data.Dataset`. Like any stage, it runs lazily.

    Args:
        verifier: A verifier's folder or script, a `Verifier` or a `Hybrid`. It is sent to the
            workers. A hybrid's judge lives in one actor, so its `concurrency` holds for the job.
        into: The new column, a struct with a verdict's fields.
        columns: The dataset's names for `query`, `output`, `reference`, `metadata` and `context`,
            where they differ from those that the verifier was learned from.
    """
    code, hybrid = _open(verifier)
    names, shipped, judging = _read_names(columns or {}), _ship(code), None
    if hybrid:
        limits = {"max_restarts": _RETRIES, "max_task_retries": _RETRIES}
        actor: Any = ray.remote(_Judging)
        judging = actor.options(
            num_cpus=0, max_concurrency=hybrid.judge.concurrency, **limits
        ).remote(hybrid._router)

    def verify(batch: Any) -> Any:
        return _verify_table(batch, shipped, judging, names, into)

    return dataset.map_batches(verify, batch_size=batch_size, batch_format="pyarrow")


class _Judging:
    """The one process that calls the model. Only uncovered rows travel to it."""

    def __init__(self, router: "Router") -> None:
        self._router = router

    def route(self, pairs: list[tuple[Row, Verdict]]) -> list[Verdict]:
        return [verdict for _, verdict in self._router.route(pairs)]


def _verify_table(table: Any, shipped: bytes, judging: Any, names: Columns, into: str) -> Any:
    import pyarrow

    if into in table.column_names:
        raise InputError(f"The dataset already has a column {into!r}. Pass another name as `into`.")
    verifier = _unship(shipped)
    pairs = list(verifier.stream(read_rows(table.to_pylist(), names, learned=verifier.columns)))
    verdicts = [verdict for _, verdict in pairs]
    unsure = {i: (Row(*row.arguments), v) for i, (row, v) in enumerate(pairs) if not v.covered}
    if judging and unsure:
        judged: Any = ray.get(judging.route.remote(list(unsure.values())))
        for place, verdict in zip(unsure, judged, strict=True):
            verdicts[place] = verdict
    return table.append_column(into, pyarrow.array(map(storable, verdicts), verdict_type()))


def _read_names(columns: Mapping[str, Any]) -> Columns:
    known = [field.name for field in fields(Columns)]
    if unknown := [name for name in columns if name not in known]:
        raise InputError(f"columns can name {', '.join(known)}; got {unknown[0]!r}.")
    context = columns.get("context", ())
    names = {**columns, "context": (context,) if isinstance(context, str) else tuple(context)}
    return Columns(**names)


def _ship(verifier: Verifier) -> bytes:
    light = copy.copy(verifier)
    light._files = {}  # The report and the journal are large, and decide nothing.
    return pickle.dumps(light)


@functools.lru_cache(maxsize=4)
def _unship(shipped: bytes) -> Verifier:
    """A Ray worker keeps its sandbox between tasks, and it has one core, not the node's all."""
    verifier: Verifier = pickle.loads(shipped)
    if not verifier._trusted:
        sandbox = Sandbox(workers=1, allow_exec=verifier.allow_exec)
        verifier._running = Sandboxed(verifier.script, str(verifier.path), sandbox)
    return verifier


def _verify_batch(shipped: bytes, batch: list[Arguments]) -> tuple[list[Any], float]:
    verifier = _unship(shipped)
    began = time.perf_counter()
    verdicts = [tuple(verdict) for _, verdict in verifier.stream(Row(*each) for each in batch)]
    return verdicts, time.perf_counter() - began


@contextmanager
def _connected(address: str) -> Iterator[None]:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.port:  # Ray would keep trying a wrong address for many minutes.
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot connect to Ray at {address!r} ({error}). Give the HOST:PORT that "
            "`ray start --head` printed, or auto."
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def _stream(verifier: Verifier, rows: Iterable[Row]) -> Iterator[tuple[Row, Verdict]]:
    """`Verifier.stream` on the cluster. Rows are read here, so nodes need no shared files."""
    remote: Any = ray.remote(_verify_batch)
    task = remote.options(max_retries=_RETRIES, scheduling_strategy="SPREAD")
    shipped, source, size = ray.put(_ship(verifier)), iter(rows), _FIRST_BATCH
    sent: deque[tuple[list[Row], Any]] = deque()
    more, unreadable = True, None
    while more or sent:
        room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 2
        while more and len(sent) < room:
            batch, unreadable = _take(source, size)
            more = bool(batch) and not unreadable
            if batch:
                sent.append((batch, task.remote(shipped, [row.arguments for row in batch])))
        if sent:
            batch, result = sent.popleft()
            verdicts, seconds = _collect(result)
            affordable = int(len(batch) * _BATCH_SECONDS / max(seconds, 1e-6))
            size = max(1, min(affordable, 2 * size, _LARGEST_BATCH))
            yield from zip(batch, map(Verdict._make, verdicts), strict=True)
    if unreadable:
        raise unreadable


def _take(source: Iterator[Row], size: int) -> tuple[list[Row], InputError | None]:
    """The next batch. The rows before a broken one still get their verdicts."""
    batch: list[Row] = []
    chars = 0
    try:
        for row in source:
            batch.append(row)
            chars += len(row.query) + len(row.output) + len(str(row.context))
            if len(batch) >= size or chars >= _BATCH_CHARS:
                break
    except InputError as error:
        return batch, error
    return batch, None


def _collect(result: Any) -> Any:
    try:
        return ray.get(result)
    except ray.exceptions.RayError as error:
        raise RunError(
            "The cluster could not verify a batch. Check that every node has this version of "
            f"autopyverifier. Ray said: {error}"
        ) from None
