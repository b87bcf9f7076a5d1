"""Speed and memory, each as a ratio to something measured in the same run.

    python -m benchmarks.speed FOLDER [PART ...] [--paper-python PYTHON]

FOLDER is as for `benchmarks.table`. It needs Linux and an otherwise idle machine.
"""

import argparse
import json
import os
import random
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median

import autopyverifier as apv
from autopyverifier.rows import read_labelled
from autopyverifier.trust import macro_f1
from benchmarks import baselines, sandbox_speed

CLI = [sys.executable, "-m", "autopyverifier"]


def command(*words: object) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the largest process."""
    # Started through a bare interpreter, since a child's peak counts its parent's size at the fork.
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], stdout=-3, stderr=-3, check=True); "
        "print(time.perf_counter() - start, resource.getrusage(-1).ru_maxrss / 1024)"
    )
    reply = subprocess.check_output([sys.executable, "-S", "-c", probe, *map(str, words)])
    seconds, megabytes = map(float, reply.split())
    return seconds, megabytes


def write_rows(path: Path, records: Iterable[dict]) -> Path:
    with path.open("w") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)
    return path


class Speed:
    def __init__(self, folder: Path, work: Path, paper_python: Path | None) -> None:
        self.folder, self.work, self.paper_python = folder, work, paper_python
        self.math = folder / "devsets" / "math"
        apv.learn(self.math, out=work / "math", notify=lambda message: None)
        self.script = work / "math" / "verifier.py"

    def fresh_verify(self) -> Callable[..., apv.Verdict]:
        return runpy.run_path(str(self.script))["verify"]

    def math_verify(self) -> None:
        """The two take turns, so that a change in the machine's speed falls on both."""
        rows, turn = read_labelled(self.math / "test.jsonl").rows, 50
        labels, theirs, our_times, their_time = [row.label for row in rows], [], [], 0.0
        their_check = baselines.warm_math_verify()
        for first in range(0, len(rows), turn):
            verify, start = self.fresh_verify(), time.process_time()
            ours = [verify(*row.arguments).passed for row in rows]
            middle = time.process_time()
            theirs += map(their_check, rows[first : first + turn])
            our_times.append(middle - start)
            their_time += time.process_time() - middle
        our_time = mean(our_times)
        print(
            f"math script: {len(rows) / our_time:,.0f} rows a CPU-second at macro-F1 "
            f"{macro_f1(labels, ours):.3f}; Math-Verify: {len(rows) / their_time:,.0f} at "
            f"{macro_f1(labels, theirs):.3f}; {their_time / our_time:.0f} times"
        )

    def sandbox(self) -> None:
        rows = read_labelled(self.math / "dev.jsonl").rows
        arguments, proposals = [row.arguments for row in rows], self.folder / "proposals" / "math"
        sandbox_speed.time_batches(self.script, list(islice(cycle(arguments), 50_000)))
        sandbox_speed.time_scoring(proposals, arguments)
        os.sched_setaffinity(0, sandbox_speed.CORES)
        if self.paper_python:
            files = sorted(proposals.glob("*.py"))
            lasts = [list(sandbox_speed.checks_in(file).values())[-1] for file in files]
            plain = sandbox_speed.seconds(lambda: [f(*row) for f in lasts for row in arguments])
            theirs = baselines.run_paper(self.paper_python, files, rows)[1]
            print(f"the paper's package on those files: {plain / theirs:.2f} times in process")

    def memory(self) -> None:
        row = {"query": "What is 2 + 3?", "output": "It is \\boxed{5}.", "reference": "5"}
        peaks = [
            command(*CLI, "run", self.script, write_rows(self.work / "many.jsonl", [row] * count))[
                1
            ]
            for count in (100_000, 1_000_000)
        ]
        print(f"run: {peaks[0]:.0f} MB for 100,000 rows and {peaks[1]:.0f} MB for a million")

    def length(self) -> None:
        prose = "".join(row.output for row in read_labelled(self.math / "dev.jsonl").rows)
        times = []
        for size in (100_000, 1_000_000):
            # One block repeated, so that both sizes hold the same answers and take the same path.
            output = prose[:10_000] * (size // 10_000) + "\nThe final answer is \\boxed{5}."
            verifiers = [self.fresh_verify() for _ in range(5)]
            runs = (lambda v=v, o=output: v("q", o, {"reference": "5"}) for v in verifiers)
            times.append(median(map(sandbox_speed.seconds, runs)))
        print(f"a 1 MB output takes {times[1] / times[0]:.1f} times as long as one of 100 kB")

    def start(self) -> None:
        load = f"import autopyverifier; autopyverifier.load({str(self.script)!r})"
        commands = [sys.executable, "-c", "pass"], [*CLI, "--help"], [sys.executable, "-c", load]
        rounds = [[command(*words)[0] for words in commands] for _ in range(9)]
        bare, help_, loading = map(median, zip(*rounds, strict=True))
        print(
            f"against a bare start: --help {help_ / bare:.1f}, import and load {loading / bare:.1f}"
        )

    def learning(self) -> None:
        """More rows are made by shuffling words, so that no cache can answer for them."""
        rows, rng = (
            read_labelled(self.folder / "devsets/grounding/dev.jsonl").rows,
            random.Random(0),
        )
        records = [dict(row.record) for row in rows]
        for copy in range(9):
            for row in rows:
                output = " ".join(rng.sample(row.output.split(), len(row.output.split())))
                changes = {
                    "id": f"{row.id}-{copy}",
                    "group": f"{row.group}-{copy}",
                    "output": output,
                }
                records.append({**row.record, **changes})
        (small, low), (large, high) = (
            command(
                *CLI, "learn", write_rows(self.work / "dev.jsonl", part), "--out", self.work / "l"
            )
            for part in (records[: len(rows)], records)
        )
        print(
            f"learn: {small:.0f} s and {low:.0f} MB for {len(rows):,} rows; "
            f"{large / small:.1f} times as long and {high:.0f} MB for ten times the rows"
        )


def main() -> None:
    parts = ["math_verify", "sandbox", "memory", "length", "start", "learning"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--paper-python", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        speed = Speed(options.folder, Path(work), options.paper_python)
        for part in options.parts or parts:
            getattr(speed, part)()


if __name__ == "__main__":
    main()
