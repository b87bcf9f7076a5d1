"""The hybrid against its two halves, replaying GPT-4's recorded verdicts. No model is called.

    python benchmarks/hybrid.py DEVSETS [--seeds 5] [--sets refusal qa_short open_ended]

For each seed, `learn --judge-column` learns from `dev.jsonl`, and `eval --judge-column` measures
on `test.jsonl`, with no other flag. Figures are macro-F1, as the median and range of the seeds.
Exits 1 if a hybrid is over 0.01 below its better half, or makes more calls than its set allows.
"""

import argparse
import io
import json
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median
from typing import Any

from autopyverifier.cli import main as command_line

REPLAY = ("--judge-column", "recorded_judge")
MOST_CALLS = {"refusal": 0.30, "qa_short": 0.60, "open_ended": 1.0}
MARGIN = 0.01


def command(*arguments: object) -> str:
    """What the command prints. Status 1 only means that a recorded score is missing."""
    out, err = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            command_line([str(argument) for argument in arguments])
    except SystemExit as stop:
        if stop.code and not out.getvalue():
            sys.exit(err.getvalue())
    return out.getvalue()


def measure(devset: Path, seed: int) -> dict[str, float]:
    """Each system's macro-F1 on the test rows, and the share of them that the hybrid sent."""
    with tempfile.TemporaryDirectory() as folder:
        command("learn", devset, "--out", folder, "--seed", seed, *REPLAY)
        printed = command("eval", folder, devset / "test.jsonl", *REPLAY, "--json")
    result: dict[str, Any] = json.loads(printed)
    routing = result["routing"]
    systems = ("code", "judge", "hybrid", "random")
    figures = {system: routing[system]["macro_f1"]["value"] for system in systems}
    return figures | {"calls": routing["hybrid"]["calls"] / result["rows"]}


def spread(values: list[float], form: str) -> str:
    middle, low, high = (format(pick(values), form) for pick in (median, min, max))
    return f"{middle} ({low} to {high})"


def study(devset: Path, seeds: int) -> bool:
    """Print a set's line of the table, and say whether it meets its targets."""
    runs = [measure(devset, seed) for seed in range(seeds)]
    series = {name: [run[name] for run in runs] for name in runs[0]}
    cells = [spread(values, ".0%" if name == "calls" else ".3f") for name, values in series.items()]
    print(f"| `{devset.name}` | {' | '.join(cells)} |", flush=True)
    gaps = [max(run["code"], run["judge"]) - run["hybrid"] for run in runs]
    return median(gaps) <= MARGIN and median(series["calls"]) <= MOST_CALLS[devset.name]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devsets", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--sets", nargs="+", choices=MOST_CALLS, default=list(MOST_CALLS))
    arguments = parser.parse_args()
    print("| Set | Code | Judge | Hybrid | Random routing | Calls |\n|---|---|---|---|---|---|")
    met = [study(arguments.devsets / name, arguments.seeds) for name in arguments.sets]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
