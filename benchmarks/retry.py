"""Do a verifier's reasons make a model's next try better than a fresh sample is?

    python benchmarks/retry.py VERIFIER json_extraction --model NAME --base-url URL --problems 40

The problems are the first in the shipped set's test.jsonl, and its own labeller says what is true.
Both arms share the first try, stop at the first pass, and otherwise keep the highest score. With a
limit of two tries they therefore make exactly the same number of calls. Where the file's outputs
came from the same model, they serve as the first fresh samples. Replies are cached.
"""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from scipy.stats import binomtest

import autopyverifier as apv
from autopyverifier.llm import Client
from autopyverifier.tool import retry

DEVSETS = Path(__file__).parent.parent / "devsets"
sys.path.insert(0, str(DEVSETS))
from _shipped.sampling import TEMPERATURE  # noqa: E402
from _shipped.sets import RECIPES  # noqa: E402

ARMS = ("retry with reasons", "resample")


def solve(verifier, client, recipe, rows, tries):
    """Each arm's tries on one problem, as (truly right, verdict, output)."""
    query, reference = rows[0]["query"], rows[0]["reference"]
    context = {**rows[0].get("metadata", {}), "reference": reference}
    stored = [row["output"] for row in rows if row["model"] == client.model]

    def ask(messages, sample=0):
        options = {"max_tokens": recipe.max_tokens, "temperature": TEMPERATURE, "sample": sample}
        return client.complete(messages, **options).text

    def fresh(sample):
        return stored[sample] if sample < len(stored) else ask(query, sample)

    samples = count()
    generators = (
        lambda messages: ask(messages) if len(messages) > 1 else fresh(0),
        lambda _: fresh(next(samples)),
    )
    histories = [retry(verifier, g, query, context, tries=tries).history for g in generators]
    print(f"{rows[0]['group']} done", file=sys.stderr, flush=True)
    return {
        arm: [(recipe.is_correct(text, reference), verdict, text) for text, verdict in history]
        for arm, history in zip(ARMS, histories, strict=True)
    }


def is_right(history):
    return max(history, key=lambda pair: (bool(pair[1].passed), pair[1].score or 0))[0]


def line(name, histories):
    right, total = sum(map(is_right, histories)), len(histories)
    low, high = binomtest(right, total).proportion_ci(method="wilson")
    fooled = sum(bool(h[-1][1].passed) and not h[-1][0] for h in histories)
    accuracy = f"{right}/{total}, {right / total:.0%} ({low:.0%} to {high:.0%})"
    return f"| {name} | {sum(map(len, histories))} | {accuracy} | {fooled} |"


def show(results, tries):
    print("| Method | Calls | Truly right (95% interval) | Passed but wrong |\n|---|---|---|---|")
    print(line("first try", [result[ARMS[0]][:1] for result in results]))
    for limit in range(2, tries + 1):
        for arm in ARMS:
            print(line(f"{arm}, {limit} tries", [result[arm][:limit] for result in results]))
    for limit in range(2, tries + 1):
        pairs = [tuple(is_right(result[arm][:limit]) for arm in ARMS) for result in results]
        wins, losses = pairs.count((True, False)), pairs.count((False, True))
        p = binomtest(wins, wins + losses).pvalue if wins + losses else 1
        print(f"\n{limit} tries: only retry right {wins}, only resampling {losses}, p = {p:.2g}")
    for arm in ARMS:
        pairs = [result[arm][:2] for result in results if len(result[arm]) > 1]
        same = sum(first[2].strip() == second[2].strip() for first, second in pairs)
        print(f"{arm}: {same} of {len(pairs)} second tries repeat the first")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("verifier")
    parser.add_argument("set", choices=RECIPES)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--problems", type=int, default=40)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--parallel", type=int, default=4)
    options = parser.parse_args()
    problems = {}
    for text in (DEVSETS / options.set / "test.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(text)
        problems.setdefault(row["group"], []).append(row)
    client, recipe = Client(options.model, base_url=options.base_url), RECIPES[options.set]
    with apv.load(options.verifier) as verifier, ThreadPoolExecutor(options.parallel) as pool:
        results = pool.map(
            lambda rows: solve(verifier, client, recipe, rows, options.tries),
            list(problems.values())[: options.problems],
        )
        show(list(results), options.tries)


if __name__ == "__main__":
    main()
