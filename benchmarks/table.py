"""The table of results with no model, or of the baselines.

    python -m benchmarks.table FOLDER [SET ...] [--seeds 5] [--rows N] [--baselines]

FOLDER holds `devsets/SET/` and, for the paper's package, `proposals/SET/NN.py`. `--paper-python`
is the interpreter of an environment that has that package, which has the same name as this one.
"""

import argparse
import os
import random
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median

import autopyverifier as apv
from autopyverifier.rows import Row, read_labelled
from autopyverifier.trust import macro_f1
from benchmarks import baselines

Figures = dict[str, float]


def subset(rows: Sequence[Row], size: int, seed: int) -> list[Row]:
    return random.Random(seed).sample(list(rows), size)


def trial(devset: Path, seed: int, options: argparse.Namespace) -> Figures:
    """Learn once, and measure the script as ordinary Python. No verdict counts as wrong."""
    size, allow_exec = options.rows, options.allow_exec
    rows = read_labelled(devset / "dev.jsonl").rows
    start = sum(os.times()[:4])
    verifier = apv.learn(
        [dict(row.record) for row in (subset(rows, size, seed) if size else rows)],
        devset / "task.md",
        seed=seed,
        max_error=options.max_error,
        allow_exec=allow_exec,
        notify=lambda message: None,
    )
    rubric = verifier.rubric
    figures = {"learn": sum(os.times()[:4]) - start, "lines": verifier.card["script_lines"]}
    figures["checks"] = len(verifier.card["checks"])
    figures["gameable"] = bool(verifier.card["gameable"])
    plain = apv.Verifier(verifier.script, verifier.card, trusted=True, allow_exec=allow_exec)
    for part in ("ood", "test"):
        if (devset / f"{part}.jsonl").exists():
            rows = read_labelled(devset / f"{part}.jsonl").rows
            if rubric:  # The figures are over single criteria.
                rows = [criterion for row in rows for criterion in rubric.split(row)]
            pairs = list(plain.stream(rows))
            passed = [not row.label if v.passed is None else v.passed for row, v in pairs]
            figures[part] = macro_f1([row.label for row in rows], passed)
    figures["covered"] = fmean(verdict.covered for _, verdict in pairs)
    figures["unfamiliar"] = fmean(verdict.doubt in ("unread", "unfamiliar") for _, verdict in pairs)
    for side, is_pass in (("passes", True), ("fails", False)):
        covered = [row for row, verdict in pairs if verdict.covered and verdict.passed == is_pass]
        figures[side] = len(covered)
        figures[f"wrong {side}"] = sum(row.label != is_pass for row in covered)
    return figures


def errors(trials: Sequence[Figures], side: str, limit: float) -> str:
    """One side's error over all seeds, and for how many of the seeds it is over the limit."""
    covering = [figures for figures in trials if figures[side]]
    if not covering:
        return ""
    wrong = sum(figures[f"wrong {side}"] for figures in covering)
    text = f"{wrong / sum(figures[side] for figures in covering):.1%}"
    over = sum(figures[f"wrong {side}"] > limit * figures[side] for figures in covering)
    return f"{text} (over in {over} of {len(covering)})" if over else text


def table_row(name: str, trials: Sequence[Figures], limit: float) -> list[str]:
    mean = {key: fmean(figures[key] for figures in trials) for key in trials[0]}
    scores = [figures["test"] for figures in trials]
    coverages = [figures["covered"] for figures in trials]
    return [
        name,
        f"{mean['test']:.3f} ({min(scores):.3f} to {max(scores):.3f})",
        f"{mean['ood']:.3f}" if "ood" in mean else "",
        f"{median(coverages):.0%} ({min(coverages):.0%} to {max(coverages):.0%})",
        errors(trials, "passes", limit),
        errors(trials, "fails", limit),
        f"{mean['unfamiliar']:.1%}",
        str(sum(figures["gameable"] for figures in trials)),
        f"{mean['checks']:.1f}",
        f"{mean['lines']:.0f}",
        f"{mean['learn']:.0f}",
    ]


def show(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def show_header(*titles: str) -> None:
    show(titles)
    show(["---"] * len(titles))


def show_baselines(folder: Path, names: Sequence[str], paper_python: Path | None) -> None:
    show_header("Set", "TF-IDF", "Math-Verify", "Paper's package")
    for name in names:
        dev = read_labelled(folder / "devsets" / name / "dev.jsonl").rows
        test = read_labelled(folder / "devsets" / name / "test.jsonl").rows
        proposals = sorted((folder / "proposals" / name).glob("*.py"))
        scores = [
            baselines.tf_idf(dev, test),
            baselines.math_verify(test) if name == "math" else None,
            baselines.paper(paper_python, proposals, dev, test),
        ]
        show([name, *("" if score is None else f"{score:.3f}" for score in scores)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, help="learn from so many random dev rows")
    parser.add_argument("--max-error", type=float, default=0.1)
    parser.add_argument("--allow-exec", action="store_true")
    parser.add_argument("--baselines", action="store_true", help="run those instead")
    parser.add_argument("--paper-python", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="sets and seeds at once")
    options = parser.parse_args()
    devsets = options.folder / "devsets"
    names = options.sets or sorted(path.parent.name for path in devsets.glob("*/dev.jsonl"))
    if options.baselines:
        show_baselines(options.folder, names, options.paper_python)
        return

    show_header(
        *("Set", "Test macro-F1", "Other models", "Covered", "Covered passes wrong"),
        *(
            "Covered fails wrong",
            "Unfamiliar",
            "Gameable",
            "Checks",
            "Lines",
            "CPU seconds to learn",
        ),
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        seeds = range(options.seeds)
        jobs = {
            name: [pool.submit(trial, devsets / name, seed, options) for seed in seeds]
            for name in names
        }
        for name in names:
            show(table_row(name, [job.result() for job in jobs[name]], options.max_error))


if __name__ == "__main__":
    main()
