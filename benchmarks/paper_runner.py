"""Runs check files with the paper's package, inside that package's own environment.

It reads `{"sources", "rows"}` on standard input and prints `{"verdicts", "seconds"}`. A file's
last check is taken as its verdict. Rows go 500 at a time, because the package's executor hangs
until its timeout once a reply fills a pipe.
"""

import json
import re
import sys
import time

CHUNK = 500
BUNDLE = """
VERIFIER_SPECS = [{{"name": "{name}"}}]
def aggregate(checks, x, y, context=None):
    return all(checks.values())
"""


def verdicts_of(source: str, rows: list) -> list[bool] | None:
    from autopyverifier.execution import evaluate_bundle_source

    bundle = source + BUNDLE.format(name=re.findall(r"^def (check_\w+)", source, re.MULTILINE)[-1])
    verdicts = []
    for start in range(0, len(rows), CHUNK):
        examples = [
            {"id": 0, "x": x, "y": y, "context": c} for x, y, c in rows[start : start + CHUNK]
        ]
        worked, results = evaluate_bundle_source(bundle, examples, timeout_seconds=120)
        if not worked:
            return None
        verdicts += [result["accept"] for result in results]
    return verdicts


if __name__ == "__main__":
    request = json.load(sys.stdin)
    began = time.perf_counter()
    found = [verdicts_of(source, request["rows"]) for source in request["sources"]]
    print(json.dumps({"verdicts": found, "seconds": time.perf_counter() - began}))
