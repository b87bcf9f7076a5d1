"""A verifier on a Ray cluster: a Ray Data stage, and the stream behind `run --ray`."""

import functools
import logging
import pickle
import socket
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from autopyverifier.errors import InputError, RunError, missing_extra
from autopyverifier.hybrid import Hybrid, Source, as_hybrid, keeping, run_code
from autopyverifier.integrations._parquet import storable, verdict_type
from autopyverifier.integrations._rollouts import read_names
from autopyverifier.llm import map_in_order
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
_ROW_SIZE, _BATCH_SIZE = 4000, 2_000_000
"""In characters, so a batch has up to 500 rows."""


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
    shipped = ray.cloudpickle.dumps(hybrid) if hybrid.is_fixed else None
    judging: Any = None
    if hybrid.has_judge:
        limits = {"num_cpus": 0, "max_restarts": _RETRIES, "max_task_retries": _RETRIES}
        actor: Any = ray.remote(_Judging)
        judging = actor.options(max_concurrency=hybrid.opinions.concurrency, **limits).remote(
            hybrid
        )

    def verify(table: Any) -> Any:
        import pyarrow

        if into in table.column_names:
            raise InputError(f"The dataset already has a column {into!r}. Pass another as `into`.")
        rows = [keeping(row, uses) for row in read_rows(table, names, learned=learned)]
        if shipped:
            verdicts = _settle(_unship(shipped), rows, judging)
        else:  # A verifier that may change runs beside its judge.
            verdicts = ray.get(judging.decide.remote(rows))
        return table.append_column(into, pyarrow.array(map(storable, verdicts), verdict_type()))

    return dataset.map_batches(verify, batch_size=batch_size, batch_format="pyarrow")


class _Judging:
    """The one process that calls the judge."""

    def __init__(self, hybrid: Hybrid) -> None:
        self._hybrid = hybrid

    def decide(self, rows: list[Row]) -> list[Verdict]:
        return [case.verdict for case in self._hybrid.decide(rows)]


def _settle(hybrid: Hybrid, rows: list[Row], judging: Any) -> Any:
    """The code runs here, and only rows that need the judge travel."""
    verdicts = dict(enumerate(run_code(hybrid.code, rows)))
    if places := [n for n, row in enumerate(rows) if hybrid.needs_judge(row, verdicts[n])]:
        judged: Any = ray.get(judging.decide.remote([rows[place] for place in places]))
        verdicts.update(zip(places, judged, strict=True))
    return verdicts.values()


@functools.lru_cache(maxsize=4)
def _unship(shipped: bytes) -> Hybrid:
    """A Ray worker keeps its sandbox between tasks, and it has one core, not the node's all."""
    hybrid: Hybrid = pickle.loads(shipped)
    for part in hybrid.code.tasks.values():
        if type(part) is Verifier and not part._trusted:
            sandbox = Sandbox(workers=1, allow_exec=part.allow_exec)
            part._running = Sandboxed(part.script, str(part.path), sandbox)
    return hybrid


def _verify_batch(shipped: bytes, batch: list[Row]) -> list[Verdict]:
    return run_code(_unship(shipped).code, batch)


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
    hybrid = as_hybrid(verifier)
    shipped = ray.put(pickle.dumps(hybrid))

    def verify(batch: list[Row]) -> Iterable[tuple[Row, Verdict]]:
        travelling = [keeping(row, hybrid.uses) for row in batch]
        try:
            return zip(batch, ray.get(task.remote(shipped, travelling)), strict=True)
        except ray.exceptions.RayError as error:
            raise RunError(
                "The cluster could not verify a batch. Check that every node has this version of "
                f"autopyverifier. Ray said: {error}"
            ) from None

    at_once = 2 * int(ray.cluster_resources().get("CPU", 0)) + 2
    return chain.from_iterable(map_in_order(verify, _batches(rows), at_once))


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The rows before a broken one still get their verdicts."""
    batch: list[Row] = []
    size = 0
    try:
        for row in rows:
            batch.append(row)
            size += _ROW_SIZE + len(row.query) + len(row.output)
            if size >= _BATCH_SIZE:
                yield batch
                batch, size = [], 0
    except InputError:
        yield batch
        raise
    yield batch
