"""A million rows on a local Ray cluster of two nodes, against a local run, with a worker killed.

    python -m benchmarks.ray_rows [--rows 1000000]

It needs the `ray` extra. It runs both `run --ray` and the Ray Data stage, and exits 1 unless every
verdict equals the local run's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet

import autopyverifier as apv
from tests import toy
from tests.integrations.cluster import two_nodes, verifying_workers


@contextmanager
def killing_a_worker(cluster) -> Iterator[list[int]]:
    """Kill one worker, a few seconds after it has begun to verify."""
    killed, done = [], threading.Event()

    def kill() -> None:
        while not killed and not done.wait(0.5):
            workers = [w for node in cluster.list_all_nodes() for w in verifying_workers(node)]
            if workers and not done.wait(3):
                workers[-1].kill()
                killed.append(workers[-1].pid)

    thread = threading.Thread(target=kill)
    thread.start()
    try:
        yield killed
    finally:
        done.set()
        thread.join()


def run(verifier: Path, data: Path, out: Path, *flags: str) -> list[dict]:
    command = [sys.executable, "-m", "autopyverifier", "run", verifier, data, "--out", out, *flags]
    subprocess.run(command, check=True, capture_output=True)
    return list(map(json.loads, out.read_text().splitlines()))


def stage(verifier: Path, data: Path, out: Path, address: str) -> list[dict]:
    import ray

    from autopyverifier.integrations.ray import verify_dataset

    ray.init(address)
    verify_dataset(ray.data.read_json(str(data)), verifier).write_parquet(str(out))
    rows = pyarrow.parquet.read_table(out, columns=["id", "verdict"]).to_pylist()
    verdicts = [{"id": row["id"], **row["verdict"]} for row in rows]
    return sorted(verdicts, key=lambda verdict: int(verdict["id"][1:]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    count, failed = parser.parse_args().rows, False
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "checks.py").write_text(toy.CHECKS)
        verifier = work / "verifier"
        apv.learn(toy.make_rows(600), checks=work / "checks.py", builtin=False, out=verifier)
        data = toy.write_jsonl(work / "rows.jsonl", toy.make_rows(count, seed=1))
        start = time.perf_counter()
        expected = run(verifier, data, work / "local.jsonl")
        local = time.perf_counter() - start
        with two_nodes() as cluster:
            ways = {
                "run --ray": lambda: run(verifier, data, work / "r", "--ray", cluster.address),
                "the stage": lambda: stage(verifier, data, work / "s", cluster.address),
            }
            for name, way in ways.items():
                with killing_a_worker(cluster) as killed:
                    start = time.perf_counter()
                    found = way()
                    ratio = (time.perf_counter() - start) / local
                same = found == expected
                failed |= not (same and killed)
                print(
                    f"{name}: {len(found):,} verdicts, {'equal to' if same else 'UNLIKE'} the "
                    f"local run's, in {ratio:.1f} times its time; workers killed: {len(killed)}",
                    flush=True,
                )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
