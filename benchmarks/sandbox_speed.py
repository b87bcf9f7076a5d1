"""How much speed the sandbox costs, as ratios to the same work done in this process.

    python benchmarks/sandbox_speed.py VERIFIER DATA [--checks FOLDER]

VERIFIER is a folder that `learn` wrote, and DATA is rows for it. With `--checks`, every check file
in FOLDER is also scored on DATA. The baseline runs all of that code unconfined, so give this only
code that you trust. It needs Linux, to hold the host and its workers to a number of cores.
"""

import argparse
import multiprocessing
import os
import runpy
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from autopyverifier.rows import read_rows
from autopyverifier_sandbox import Failure, Program, Sandbox

Arguments = tuple[str, str, dict[str, Any]]
CORES = sorted(os.sched_getaffinity(0))
REPEATS = 11


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_processes(work: Callable[[], object], count: int) -> None:
    processes = [multiprocessing.get_context("fork").Process(target=work) for _ in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        if process.exitcode:
            raise SystemExit("the baseline failed in a process of its own")


def compare(
    title: str, plain: Callable[[], object], confined: Callable[[Sandbox], object], repeats: int
) -> None:
    """Print the speed on one core and on two. Starting the sandbox is part of its time.

    Two cores are seldom twice one, so it also prints what two unconfined processes reach.
    """
    for cores in range(1, min(2, len(CORES)) + 1):
        os.sched_setaffinity(0, CORES[:cores])
        ratios = []
        for _ in range(repeats):
            with Sandbox(workers=cores) as sandbox:
                ratios.append(seconds(plain) / seconds(lambda: confined(sandbox)))
        print(
            f"{title}, {cores} core(s): {statistics.median(ratios):.2f} times the speed of one core"
            f" in process (from {min(ratios):.2f} to {max(ratios):.2f})"
        )
    if len(CORES) > 1:
        both = partial(in_processes, plain, 2)
        ceiling = statistics.median(2 * seconds(plain) / seconds(both) for _ in range(repeats))
        print(f"{title}, two unconfined processes: {ceiling:.2f} times")


def time_batches(script: Path, rows: list[Arguments], repeats: int = REPEATS) -> None:
    def plain() -> None:
        verify = runpy.run_path(str(script))["verify"]
        for row in rows:
            verify(*row)

    def confined(sandbox: Sandbox) -> None:
        for result in sandbox.load(script.read_text("utf-8"), "verify").map(rows):
            if isinstance(result, Failure):
                raise SystemExit(f"{script} failed in the sandbox: {result.message}")

    compare(f"{len(rows):,} rows through Function.map", plain, confined, repeats)


def checks_in(path: Path) -> dict[str, Callable[..., object]]:
    return {name: f for name, f in runpy.run_path(str(path)).items() if name.startswith("check_")}


def time_scoring(folder: Path, rows: list[Arguments], repeats: int = REPEATS) -> None:
    paths = sorted(folder.glob("*.py"))
    programs = [Program(path.read_text("utf-8"), tuple(checks_in(path))) for path in paths]

    def plain() -> None:
        for path in paths:
            checks = checks_in(path).values()
            for row in rows:
                for check in checks:
                    check(*row)

    def confined(sandbox: Sandbox) -> None:
        for path, result in zip(paths, sandbox.run_checks(programs, rows), strict=True):
            if isinstance(result, Failure):
                raise SystemExit(f"{path} was refused: {result.message}")

    compare(f"{len(paths)} check files on {len(rows):,} rows", plain, confined, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("verifier", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checks", type=Path, help="a folder of check files")
    parser.add_argument("--rows", type=int, default=50_000, help="repeat DATA to this many rows")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    options = parser.parse_args()
    rows = [(row.query, row.output, row.context) for row in read_rows(options.data)]
    repeated = list(islice(cycle(rows), options.rows))
    time_batches(options.verifier / "verifier.py", repeated, options.repeats)
    if options.checks:
        time_scoring(options.checks, rows, options.repeats)


if __name__ == "__main__":
    main()
