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
from typing import Any
from urllib.parse import urlsplit

from autopyverifier.errors import InputError, RunError, missing_extra
from autopyverifier.hybrid import Hybrid, Source, as_hybrid, keeping, run_code
from autopyverifier.integrations._parquet import storable, verdict_type
from autopyverifier.integrations._rollouts import read_names
from autopyverifier.rows import Columns, Row, read_rows
from autopyverifier.verifier import Verdict, Verifier
from autopyverifier.verifier._engine import Sandboxed
from autopyverifier_sandbox import Sandbox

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
        verifier: A verifier's folder or script, a `Verifier` or any hybrid. It is sent to the
            workers. A hybrid's judge lives in one actor, so its `concurrency` holds for the job.
        into: The new column, a struct with a verdict's fields.
        columns: The dataset's names for `query`, `output`, `reference`, `metadata` and `context`,
            where they differ from those that the verifier was learned from.
    """
    hybrid = as_hybrid(verifier)
    names = read_names(columns or {}, [field.name for field in fields(Columns)])
    learned, uses = hybrid.columns, hybrid.uses
    shipped = _ship(hybrid.code) if hybrid.is_fixed else None
    judging = _start_judging(hybrid) if hybrid.has_judge else None

    def verify(table: Any) -> Any:
        import pyarrow

        if into in table.column_names:
            raise InputError(f"The dataset already has a column {into!r}. Pass another as `into`.")
        rows = [keeping(row, uses) for row in read_rows(table, names, learned=learned)]
        # A verifier that may change runs beside its judge, and a fixed one here.
        verdicts: Any = run_code(_unship(shipped), rows) if shipped else None
        if judging:
            verdicts = ray.get(judging.decide.remote(rows, verdicts))
        return table.append_column(into, pyarrow.array(map(storable, verdicts), verdict_type()))

    return dataset.map_batches(verify, batch_size=batch_size, batch_format="pyarrow")


class _Judging:
    """The one process that calls the judge."""

    def __init__(self, hybrid: Hybrid) -> None:
        self._hybrid = hybrid

    def decide(self, rows: list[Row], code: list[Verdict] | None) -> list[Verdict]:
        hybrid = self._hybrid
        cases = hybrid.decide(rows) if code is None else hybrid.settle(zip(rows, code, strict=True))
        return [case.verdict for case in cases]


def _start_judging(hybrid: Hybrid) -> Any:
    actor: Any = ray.remote(_Judging)
    options = actor.options(
        num_cpus=0,
        max_concurrency=hybrid.opinions.concurrency,
        max_restarts=_RETRIES,
        max_task_retries=_RETRIES,
    )
    return options.remote(hybrid)


def _ship(verifier: Verifier) -> bytes:
    """The report and the journal are large, and decide nothing."""
    light = {task: copy.copy(part) for task, part in verifier.tasks.items()}
    for part in light.values():
        part._files = {}
    return pickle.dumps(verifier.with_tasks(light))


@functools.lru_cache(maxsize=4)
def _unship(shipped: bytes) -> Verifier:
    """A Ray worker keeps its sandbox between tasks, and it has one core, not the node's all."""
    verifier: Verifier = pickle.loads(shipped)
    for part in verifier.tasks.values():
        if type(part) is Verifier and not part._trusted:
            sandbox = Sandbox(workers=1, allow_exec=part.allow_exec)
            part._running = Sandboxed(part.script, str(part.path), sandbox)
    return verifier


def _verify_batch(shipped: bytes, batch: list[Row]) -> tuple[list[Any], float]:
    verifier = _unship(shipped)
    began = time.perf_counter()
    verdicts = [tuple(verdict) for _, verdict in verifier.stream(batch)]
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
    uses = as_hybrid(verifier).uses
    more, unreadable = True, None
    while more or sent:
        room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 2
        while more and len(sent) < room:
            batch, unreadable = _take(source, size)
            more = bool(batch) and not unreadable
            if batch:
                travelling = [keeping(row, uses) for row in batch]
                sent.append((batch, task.remote(shipped, travelling)))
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
