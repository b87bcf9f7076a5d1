"""The expectation against the top token, across granularity, repeats and criteria.

    python benchmarks/judge_axes.py SET --model NAME [--base-url URL] [--rows 200]

SET is a folder with task.md and test.jsonl. The rows are a seeded sample. A tie is a pair of one
good and one bad row with equal scores. Settings that share a system prompt run row by row, so
they share the server's prefix cache and the reply cache. Seconds and tokens count only new calls:
point AUTOPYVERIFIER_CACHE at an empty folder to measure them.
"""

import argparse
import random
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from autopyverifier.judge import Judge
from autopyverifier.rows import read_labelled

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--rows", type=int, default=200)
    given = parser.parse_args()
    task = (given.set / "task.md").read_text(encoding="utf-8")
    rows = read_labelled(given.set / "test.jsonl").rows
    rows = random.Random(0).sample(rows, min(given.rows, len(rows)))
    labels = np.array([row.label == 1 for row in rows])
    cards, seconds, expectations = defaultdict(list), defaultdict(float), {}
    for settings in PASSES:
        judges = {
            name: Judge(given.model, base_url=given.base_url, task=task, concurrency=1, **options)
            for name, options in settings.items()
        }
        for number, row in enumerate(rows, 1):
            print(f"row {number}", end="\r", file=sys.stderr)
            for name, judge in judges.items():
                start = time.perf_counter()
                cards[name].append(judge.score(*row.arguments))
                seconds[name] += time.perf_counter() - start
        for name, judge in judges.items():
            if errors := [card.error for card in cards[name] if card.error]:
                sys.exit(f"{name}: {len(errors)} rows have no score. The first: {errors[0]}")
            mean = expectations[name] = np.array([card.score for card in cards[name]])
            top, on_scale = (
                np.array([np.mean([getattr(c, of) or 0 for c in k.criteria]) for k in cards[name]])
                for of in ("top_score", "on_scale")
            )
            used = judge.usage
            read = used.prompt_tokens - used.cached_tokens
            print(
                f"{name}: AUC {auc(mean, labels):.3f}, top token {auc(top, labels):.3f}; "
                f"ties {(margins(mean, labels) == 0).mean():.1%}, "
                f"top token {(margins(top, labels) == 0).mean():.1%}; "
                f"on scale {on_scale.mean():.2f}; accuracy {((mean > 0.5) == labels).mean():.3f}\n"
                f"  over the top token {gain(mean, top, labels)}; "
                f"over {BASE} {gain(mean, expectations[BASE], labels)}\n"
                f"  a row: {used.calls / len(rows):.2f} new calls, {read / len(rows):.0f} tokens "
                f"read of {used.prompt_tokens / len(rows):.0f} sent, "
                f"{used.completion_tokens / len(rows):.1f} written, "
                f"{seconds[name] / len(rows):.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
