"""The sandbox as callers see it."""

import os
import queue
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

from autopyverifier_sandbox._checks import CheckRun, Columns
from autopyverifier_sandbox._launch import Launcher
from autopyverifier_sandbox._runner import Runner, Settings
from autopyverifier_sandbox._stream import Stream
from autopyverifier_sandbox._types import Failure, Limits, LoadError, Program
from autopyverifier_sandbox._wire import Packer


class Sandbox:
    """Runs untrusted programs, each in processes of its own.

    Nothing starts until it is needed. It can be used from any thread, and after `os.fork`.
    `workers` is how many processes share a batch; by default, one for each core.
    `allow_exec` lets programs import `run_tests`, and so run the code in an output.
    """

    def __init__(
        self,
        limits: Limits = Limits(),  # noqa: B008 (it is frozen)
        *,
        workers: int | None = None,
        hash_seed: int = 0,
        allow_exec: bool = False,
    ) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"workers must be at least 1, not {workers}")
        if not 0 <= hash_seed < 2**32:
            raise ValueError(f"hash_seed must be from 0 to {2**32 - 1}, not {hash_seed}")
        self.allow_exec = allow_exec
        self._settings = Settings(
            Launcher(hash_seed), limits, workers or _count_cores(), allow_exec
        )

    @cached_property
    def layers(self) -> tuple[str, ...]:
        """The protections that took effect in a real worker on this machine."""
        runner = Runner(self._settings, Program("", ()), as_checks=True)
        runner.start()
        runner.close()
        return runner.layers

    def run_checks(
        self,
        programs: Sequence[Program],
        rows: Iterable[tuple[str, str, Any]],
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Columns | Failure]:
        """Call every function of every program on every `(query, output, context)`.

        Gives, for each program, each function's values in row order, or `Failure("load")`.
        `progress(done, total)` counts programs times rows, and is called in the caller's thread.
        """
        pack = Packer().pack
        packed = [pack((query, output, context)) for query, output, context in rows]
        run = CheckRun(self._settings, list(programs), packed)
        return run.run(progress or (lambda done, total: None))

    def load(self, source: str, function: str) -> "Function":
        """One top-level function of `source`, ready to call. Raises LoadError."""
        return Function(self._settings, Program(source, (function,)))

    def close(self) -> None:
        """End every process. Calls under way, and later ones, raise RuntimeError."""
        self._settings.launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Function:
    """A function in the sandbox, from `Sandbox.load`. It returns JSON values, or a Failure."""

    def __init__(self, settings: Settings, program: Program) -> None:
        self._settings = settings
        self._program = program
        self._pools: dict[int, queue.LifoQueue[Runner]] = {}
        self._pool().queue[-1].start()

    def __call__(self, *args: Any) -> Any:
        return self._run([Packer().pack(args)])[0]

    def map(self, calls: Iterable[Sequence[Any]]) -> Iterator[Any]:
        """The result for each tuple of arguments, in order, using every worker.

        `calls` is read in another thread, a bounded distance ahead of the results.
        """
        return Stream(self._run, self._settings.workers).results(calls)

    def _pool(self) -> "queue.LifoQueue[Runner]":
        """This process's runners. Last in, first out, so a lone caller only ever starts one."""
        pid = os.getpid()
        if pid not in self._pools:
            pool: queue.LifoQueue[Runner] = queue.LifoQueue()
            for _ in range(self._settings.workers):
                pool.put(Runner(self._settings, self._program, as_checks=False))
            self._pools.setdefault(pid, pool)
        return self._pools[pid]

    def _run(self, rows: list[bytes]) -> list[Any]:
        pool = self._pool()
        runner = pool.get()
        try:
            return runner.run(rows)
        except LoadError as error:  # It loaded once, but not in a replacement worker.
            return [Failure("load", str(error))] * len(rows)
        finally:
            pool.put(runner)


def _count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
