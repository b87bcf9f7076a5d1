"""The table of results with no model, and the curve against the number of labels.

    python -m benchmarks.table FOLDER [SET ...] [--seeds 5] [--paper-python PYTHON]

FOLDER holds `devsets/SET/` and, for the paper's package, `proposals/SET/NN.py`. PYTHON is the
interpreter of an environment that has that package, which has the same name as this one.
"""

import argparse
import random
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

import autopyverifier as apv
from autopyverifier.rows import Row, read_labelled
from autopyverifier.trust import macro_f1
from benchmarks import baselines

SIZES = (50, 100, 300)
CURVE_SETS = ("qa_short", "qa_long", "grounding", "math", "tool_calls")
Figures = dict[str, float]


def subset(rows: Sequence[Row], size: int, seed: int) -> list[Row]:
    return random.Random(seed).sample(list(rows), size)


def trial(devset: Path, seed: int, size: int | None, allow_exec: bool) -> Figures:
    """Learn once, and measure the script as ordinary Python. No verdict counts as wrong."""
    rows = read_labelled(devset / "dev.jsonl").rows
    start = time.perf_counter()
    verifier = apv.learn(
        [dict(row.record) for row in (subset(rows, size, seed) if size else rows)],
        devset / "task.md",
        seed=seed,
        allow_exec=allow_exec,
        notify=lambda message: None,
    )
    figures = {"learn": time.perf_counter() - start, "lines": verifier.card["code_lines"]}
    figures["checks"] = len(verifier.card["checks"])
    plain = apv.Verifier(verifier.script, verifier.card, trusted=True, allow_exec=allow_exec)
    for part in ("ood", "test") if size is None else ("test",):
        if (devset / f"{part}.jsonl").exists():
            rows = read_labelled(devset / f"{part}.jsonl").rows
            start = time.perf_counter()
            pairs = list(plain.stream(rows))
            figures["speed"] = len(rows) / (time.perf_counter() - start)
            passed = [not row.label if v.passed is None else v.passed for row, v in pairs]
            figures[part] = macro_f1([row.label for row in rows], passed)
    figures["covered"] = fmean(verdict.covered for _, verdict in pairs)
    figures["covered_wrong"] = fmean(v.covered and v.passed != row.label for row, v in pairs)
    return figures


def table_row(name: str, trials: Sequence[Figures], others: Iterable[float | None]) -> list[str]:
    mean = {key: fmean(figures[key] for figures in trials) for key in trials[0]}
    scores = [figures["test"] for figures in trials]
    return [
        name,
        f"{mean['test']:.3f} ({min(scores):.3f} to {max(scores):.3f})",
        f"{mean['ood']:.3f}" if "ood" in mean else "",
        f"{mean['covered']:.0%}",
        f"{mean['covered_wrong'] / mean['covered']:.1%}" if mean["covered"] else "",
        f"{mean['checks']:.1f}",
        f"{mean['lines']:.0f}",
        f"{mean['learn']:.0f}",
        f"{float(format(mean['speed'], '.2g')):,.0f}",
        *("" if other is None else f"{other:.3f}" for other in others),
    ]


def show(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def show_header(*titles: str) -> None:
    show(titles)
    show(["---"] * len(titles))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--paper-python", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="more is sooner, and spoils the times")
    options = parser.parse_args()
    devsets = options.folder / "devsets"
    names = options.sets or sorted(path.parent.name for path in devsets.glob("*/dev.jsonl"))

    with ProcessPoolExecutor(options.jobs) as pool:

        def trials(name: str, size: int | None = None, allow_exec: bool = False) -> list[Figures]:
            seeds = range(options.seeds)
            jobs = [pool.submit(trial, devsets / name, seed, size, allow_exec) for seed in seeds]
            return [job.result() for job in jobs]

        show_header(
            *("Set", "Test macro-F1", "Other models", "Covered", "Error there", "Checks", "Lines"),
            *("Seconds to learn", "Rows a second", "TF-IDF", "Math-Verify", "Paper's package"),
        )
        full = {}
        for name in names:
            dev, test = (read_labelled(devsets / name / f"{p}.jsonl").rows for p in ("dev", "test"))
            proposals = sorted((options.folder / "proposals" / name).glob("*.py"))
            others = [
                baselines.tf_idf(dev, test),
                baselines.math_verify(test) if name == "math" else None,
                baselines.paper(options.paper_python, proposals, dev, test),
            ]
            full[name] = trials(name)
            show(table_row(name, full[name], others))
            if name == "code":
                show(table_row("code, `--allow-exec`", trials(name, None, True), [None] * 3))

        print()
        show_header("Set", *(f"{size} rows" for size in SIZES), "All")
        curves = []
        for name in (name for name in CURVE_SETS if name in full):
            results = [*(trials(name, size) for size in SIZES), full[name]]
            curves.append([fmean(figures["test"] for figures in result) for result in results])
            show([name, *(f"{score:.3f}" for score in curves[-1])])
        show(["Mean", *(f"{fmean(column):.3f}" for column in zip(*curves, strict=True))])


if __name__ == "__main__":
    main()
