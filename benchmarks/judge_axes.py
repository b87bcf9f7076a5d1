"""The expectation against the top token, across granularity, repeats and criteria.

    python benchmarks/judge_axes.py SET --model NAME [--base-url URL] [--rows 200] [--axis-rows N]

SET is a folder with task.md and test.jsonl. The rows are a seeded sample. A tie is a pair of one
good and one bad row with equal scores. Settings that share a system prompt run row by row, so
they share the server's prefix cache and the reply cache. Seconds and tokens are those of the rows
that made new calls. On a slow server, --axis-rows runs all but the default setting on fewer rows.
"""

import argparse
import random
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from autopyverifier.judge import Judge, Judgement
from autopyverifier.rows import Row, read_labelled

BASE = "G=20 K=1 C=1"
PASSES = [
    {BASE: {}, "G=20 K=2 C=1": {"repeats": 2}, "G=20 K=1 C=2": {"criteria": "answer"}},
    {"G=2  K=1 C=1": {"granularity": 2}},
]


def margins(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return scores[labels][:, None] - scores[~labels][None, :]


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.sign(margins(scores, labels)).mean() + 1) / 2


def gain(scores: np.ndarray, others: np.ndarray, labels: np.ndarray) -> str:
    """The difference in AUC, with a 95% interval from a paired bootstrap over rows."""
    draws = np.random.default_rng(0).integers(len(labels), size=(1000, len(labels)))
    gains = [auc(scores[i], labels[i]) - auc(others[i], labels[i]) for i in draws]
    low, high = np.percentile(gains, [2.5, 97.5])
    return f"{auc(scores, labels) - auc(others, labels):+.3f} ({low:+.3f} to {high:+.3f})"


@dataclass
class Run:
    """One setting's judgements, and what they cost."""

    judge: Judge
    cards: list[Judgement] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def score(self, row: Row) -> None:
        start, calls = time.perf_counter(), self.judge.usage.calls
        self.cards.append(self.judge.score(*row.arguments))
        if self.cards[-1].error:
            sys.exit(f"Row {row.id} has no score: {self.cards[-1].error}")
        if self.judge.usage.calls > calls:
            self.seconds.append(time.perf_counter() - start)

    def values(self, name: str) -> np.ndarray:
        return np.array([[getattr(c, name) or 0 for c in k.criteria] for k in self.cards]).mean(1)


def report(name: str, run: Run, base: Run, labels: np.ndarray) -> None:
    n = len(run.cards)
    mean, top, labels = run.values("score"), run.values("top_score"), labels[:n]
    default = base.values("score")[:n]
    print(
        f"{name}, {n} rows: AUC {auc(mean, labels):.3f}, top token {auc(top, labels):.3f}; "
        f"ties {(margins(mean, labels) == 0).mean():.1%}, "
        f"top token {(margins(top, labels) == 0).mean():.1%}; "
        f"on scale {run.values('on_scale').mean():.2f}; "
        f"accuracy {((mean > 0.5) == labels).mean():.3f}\n"
        f"  over the top token {gain(mean, top, labels)}; "
        f"over {BASE} ({auc(default, labels):.3f} here) {gain(mean, default, labels)}"
    )
    if paid := len(run.seconds):
        used = run.judge.usage
        print(
            f"  each of {paid} new rows: {used.calls / paid:.2f} calls, "
            f"{(used.prompt_tokens - used.cached_tokens) / paid:.0f} tokens read of "
            f"{used.prompt_tokens / paid:.0f} sent, {used.completion_tokens / paid:.1f} written, "
            f"{np.mean(run.seconds):.1f} s"
        )
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--axis-rows", type=int)
    given = parser.parse_args()
    task = (given.set / "task.md").read_text(encoding="utf-8")
    rows = read_labelled(given.set / "test.jsonl").rows
    rows = random.Random(0).sample(rows, min(given.rows, len(rows)))
    labels = np.array([row.label == 1 for row in rows])
    runs = {}
    for settings in PASSES:
        for name, options in settings.items():
            runs[name] = Run(
                Judge(given.model, base_url=given.base_url, task=task, concurrency=1, **options)
            )
        for number, row in enumerate(rows, 1):
            print(f"row {number}", end="\r", file=sys.stderr)
            for name in settings:
                if name == BASE or number <= (given.axis_rows or number):
                    runs[name].score(row)
        for name in settings:
            report(name, runs[name], runs[BASE], labels)


if __name__ == "__main__":
    main()
