"""Load on `serve`, with slow rows, a killed worker and a judge that is down for a while.

    python -m benchmarks.serve_load [--requests 10000] [--clients 64]

It reports counts and memory, not speed. It needs Linux, and uses the fake judge of the tests.
"""

import argparse
import json
import os
import signal
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fakes import HANG_UP, FakeServer, judge_reply
from tests.serve.running import as_process

SCRIPT = """
def verify(query, output, context=None):
    while output == "endless":
        pass
    if output == "slow":
        sum(number for number in range(500_000))
    if output == "vague":
        return False, 0.4, False, "No number.", "code", None
    right = output == context["reference"]
    return right, float(right), True, "Compared with the reference.", "code", None
"""


def make_row(number: int) -> dict:
    """One in 500 never ends, one in 50 is slow, and one in 20 needs the judge."""
    output = str(number + number % 2)
    for name, period, offset in (("vague", 20, 3), ("slow", 50, 7), ("endless", 500, 57)):
        output = name if number % period == offset else output
    query = f"What is {number}? " + "Some padding. " * 150
    return {"id": number, "query": query, "output": output, "reference": str(number)}


def descendants(pid: int) -> dict[int, int]:
    """Each process below this one, with its depth."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(status.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
        children.setdefault(parent, []).append(int(status.parent.name))
    found, waiting = {}, [(pid, 0)]
    while waiting:
        parent, depth = waiting.pop()
        for child in children.get(parent, ()):
            found[child] = depth + 1
            waiting.append((child, depth + 1))
    return found


def kill_a_worker(server: int) -> bool:
    """Workers are forked by the sandbox's launcher, which is the server's child."""
    for pid, depth in descendants(server).items():
        try:
            if depth > 1:
                os.kill(pid, signal.SIGKILL)
                return True
        except ProcessLookupError:
            continue
    return False


def outcome(row: dict, status: int, body: dict) -> str:
    """Anything in capitals is a fault."""
    if status != 200 or body["id"] != row["id"]:
        return f"UNEXPECTED {status}"
    if body["error"]:
        if body["score"] is None and (body["source"] == "judge" or row["output"] == "endless"):
            return "stated error"
        return "UNEXPECTED ERROR"
    if row["output"] in ("vague", "endless"):
        return "judge's verdict" if body["source"] == "judge" else "NOT JUDGED"
    return "right verdict" if body["passed"] == (row["output"] == row["reference"]) else "WRONG"


def measure(requests: int, clients: int) -> dict:
    report: dict = {"server_mb": {}, "workers_killed": 0}
    with tempfile.TemporaryDirectory() as folder, FakeServer() as judge:
        Path(folder, "verifier.py").write_text(SCRIPT)
        flags = ["--judge", "fake", "--base-url", judge.url, "--no-cache", "--judge-timeout", 20]
        with as_process(folder, *flags, "--max-pending", clients * 3 // 4) as call:

            def send(number: int) -> tuple[str, int]:
                tenth, rest = divmod(number * 10, requests)
                if rest < 10:  # The first request of each tenth.
                    judge.handler = (lambda _: HANG_UP) if tenth in (4, 5) else judge_reply
                    report["workers_killed"] += tenth == 3 and kill_a_worker(call.process.pid)
                    report["server_mb"][number] = megabytes()
                row, refusals = make_row(number), 0
                while (reply := call("/verify", row)).status == 429 and refusals < 600:
                    refusals += 1
                    time.sleep(int(reply.headers["Retry-After"]))
                return outcome(row, reply.status, reply.body), refusals

            def megabytes() -> float:
                return round(call.metric("process_resident_memory_bytes") / 2**20, 1)

            call("/verify", make_row(3))  # The judge's client loads on its first call.
            with ThreadPoolExecutor(clients) as pool:
                results = list(pool.map(send, range(requests)))
            report["server_mb"][requests] = megabytes()
            report["outcomes"] = dict(Counter(name for name, _ in results))
            report["pushed_back"] = sum(refusals for _, refusals in results)
            report["judge_recovered"] = call("/verify", make_row(23)).body["error"] is None
            started = descendants(call.process.pid)
            call.process.terminate()
            report["exit_status"] = call.process.wait(120)
            report["processes_left"] = sum(Path(f"/proc/{pid}").exists() for pid in started)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=64)
    print(json.dumps(measure(**vars(parser.parse_args())), indent=2))
