"""The hybrid against the judge alone, replaying GPT-4's recorded verdicts. No model is called.

    python benchmarks/hybrid.py DEVSETS [--seeds 5] [--keep FOLDER]

DEVSETS holds `qa_short` and `open_ended`. For each seed a verifier is learned from `dev.jsonl`
with the built-in checks, and each setting is measured with `eval --judge-column`. The setting is
chosen on the dev rows that `learn` held out; test rows only report. Exits 1 if on `qa_short` that
setting is worse than the judge alone or makes over 75% of its calls, or if on `open_ended` under
90% of rows go to the judge. Figures are medians over the seeds.
"""

import argparse
import io
import json
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from autopyverifier.cli import main as command_line
from autopyverifier.learning._steps import CALIBRATION_SHARE
from autopyverifier.rows import read_labelled, split_rows

REPLAY = ("--judge-column", "recorded_judge")
MOST_CALLS = 0.75
NEARLY_ALL = 0.90

Result = dict[str, Any]


class Setting(NamedTuple):
    max_error: float = 0.10
    calibrated: bool = False
    budget: float | None = None
    """As a share of the rows."""

    def __str__(self) -> str:
        parts = [
            f"--max-error {self.max_error}" * (self.max_error != Setting().max_error),
            "calibrate" * self.calibrated,
            f"--max-calls {self.budget:.0%} of rows" if self.budget else "",
        ]
        return ", ".join(filter(None, parts)) or "defaults"


PLAIN = [Setting(), Setting(calibrated=True)]
SETTINGS = [
    *PLAIN,
    *(plain._replace(budget=budget) for plain in PLAIN for budget in (0.25, 0.5, MOST_CALLS)),
    *(plain._replace(max_error=0.20) for plain in PLAIN),
]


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


def measure(devset: Path, setting: Setting, seed: int, work: Path) -> dict[str, Result]:
    """`eval`'s comparison on the held-out dev rows, and on the test rows."""
    folder = work / f"{devset.name}-{setting.max_error}-{seed}"
    held_out = folder / "held_out.jsonl"
    if not held_out.exists():
        command("learn", devset, "--out", folder, "--seed", seed, "--max-error", setting.max_error)
        rows = split_rows(read_labelled(devset / "dev.jsonl").rows, CALIBRATION_SHARE, seed)[1]
        held_out.write_text("".join(json.dumps(dict(row.record)) + "\n" for row in rows))
    (folder / "judge.json").unlink(missing_ok=True)
    if setting.calibrated:
        command("calibrate", folder, devset / "dev.jsonl", *REPLAY)
    results = {}
    for part, data in ("dev", held_out), ("test", devset / "test.jsonl"):
        size = len(read_labelled(data).rows)
        budget = ["--max-calls", int(setting.budget * size)] if setting.budget else []
        results[part] = json.loads(command("eval", folder, data, *REPLAY, *budget, "--json"))
    return results


class Runs(list[Result]):
    """One `eval` result for each seed."""

    def accuracies(self, system: str = "hybrid") -> list[float]:
        return [run["routing"][system]["accuracy"]["value"] for run in self]

    def accuracy(self, system: str = "hybrid") -> float:
        return median(self.accuracies(system))

    def calls(self) -> float:
        return float(median(run["routing"]["hybrid"]["calls"] / run["rows"] for run in self))

    def at_budget(self, share: float, figure: str) -> float:
        """The curve ends where no uncovered row is left, and more budget changes nothing."""

        def point(run: Result) -> Result:
            curve: list[Result] = run["routing"]["curve"]
            return [p for p in curve if p["judged"] <= share * run["rows"] + 1e-9][-1]

        return float(median(point(run)[figure] for run in self))


def study(
    devset: Path, settings: list[Setting], seeds: int, work: Path
) -> tuple[dict[Setting, Runs], dict[Setting, Runs]]:
    dev, test = {}, {}
    print(f"\n{devset.name}\n\n| Setting | Dev | Test | Test, range | Calls | Random routing |")
    print("|---|---|---|---|---|---|")
    for setting in settings:
        results = [measure(devset, setting, seed, work) for seed in range(seeds)]
        dev[setting] = Runs(result["dev"] for result in results)
        test[setting] = runs = Runs(result["test"] for result in results)
        print(
            f"| {setting} | {dev[setting].accuracy():.3f} | {runs.accuracy():.3f} | "
            f"{min(runs.accuracies()):.3f} to {max(runs.accuracies()):.3f} | "
            f"{runs.calls():.0%} | {runs.accuracy('random'):.3f} |",
            flush=True,
        )
    for system, calls in ("code", 0), ("judge", 1):
        on_dev, on_test = (part[Setting()].accuracy(system) for part in (dev, test))
        print(f"| {system} alone | {on_dev:.3f} | {on_test:.3f} | | {calls:.0%} | |")
    return dev, test


def show_curve(test: dict[Setting, Runs]) -> None:
    print("\n| Budget, share of rows | Uncalibrated | Calibrated |\n|---|---|---|")
    for share in (step / 10 for step in range(11)):
        plain, blended = (test[setting].at_budget(share, "accuracy") for setting in PLAIN)
        print(f"| {share:.0%} | {plain:.3f} | {blended:.3f} |")


def run(devsets: Path, seeds: int, work: Path) -> bool:
    dev, test = study(devsets / "qa_short", SETTINGS, seeds, work)
    show_curve(test)
    cheap = [setting for setting in SETTINGS if dev[setting].calls() <= MOST_CALLS]
    chosen = max(cheap, key=lambda setting: (dev[setting].accuracy(), -dev[setting].calls()))
    runs = test[chosen]
    print(f"\nChosen on dev rows: {chosen}. Test: {runs.accuracy():.3f}, {runs.calls():.0%} calls.")
    _, control = study(devsets / "open_ended", PLAIN, seeds, work)
    return (
        runs.accuracy() >= runs.accuracy("judge")
        and runs.calls() <= MOST_CALLS
        and control[Setting()].calls() >= NEARLY_ALL
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devsets", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="keep the verifiers here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if run(arguments.devsets, arguments.seeds, arguments.keep or Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
