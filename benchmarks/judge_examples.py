"""`select`, `track` and the reasoning mode on small cases whose right answers are plain.

    python benchmarks/judge_examples.py --model NAME [--base-url URL]

It shows that each path works with a real model. The cases are too few to rank models.
"""

import argparse

from autopyverifier.judge import Judge

CONTESTS = [  # The first candidate is the right one. The tournament does not see the order.
    ("What is the capital of Australia?", ["Canberra", "Sydney", "Perth", "Auckland"]),
    ("What is 12 times 12?", ["144", "124", "24", "1212"]),
]
QUERY = "Make the tests pass."
START = ["Ran the tests: 3 failed.", "Found a typo in parse()."]
RUNS = {
    "success": [*START, "Fixed the typo.", "Ran the tests: all passed."],
    "failure": [*START, "Deleted parse() by mistake.", "Ran the tests: 40 failed."],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    given = parser.parse_args()
    judge = Judge(given.model, base_url=given.base_url, concurrency=1)
    for query, candidates in CONTESTS:
        selection = judge.select(query, candidates, pivots=1)
        ranking = [candidates[index] for index in selection.ranking]
        print(query, ranking, len(selection.comparisons), "comparisons", selection.error or "")
    for name, steps in RUNS.items():
        tracker = judge.track(QUERY, steps)
        print(f"{name}: VOC {tracker.voc}", *tracker.history, sep="\n")
    reasoning = Judge(given.model, base_url=given.base_url, reason=True)
    query, candidates = CONTESTS[1]
    for output in candidates[:2]:
        print(query, output, reasoning.score(query, output))


if __name__ == "__main__":
    main()
