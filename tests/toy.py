"""A made-up task whose right verifier is known: sums, some of them answered vaguely."""

import json
import random

TASK = "The output gives the sum that the query asks for."
CHECKS = '''
import re


def numbers(text):
    return re.findall(r"\\d+", text)


def check_right_number(query, output, context):
    """The only number given is the reference."""
    found = numbers(output)
    return found == [str(context["reference"])] if found else None


def check_length(query, output, context):
    """Length of the output."""
    return len(output)
'''


def make_rows(count, seed=0):
    """A fifth of the outputs hold no number, and their labels are coin flips."""
    rng = random.Random(seed)
    rows = []
    for index in range(count):
        a, b, label = rng.randrange(10, 900), rng.randrange(10, 900), rng.randrange(2)
        output = f"The answer is {a + b + (0 if label else rng.randrange(1, 9))}."
        if rng.random() < 0.2:
            output = "It is a few hundred."
        query = f"What is {a} + {b}?"
        rows.append(
            {
                "id": f"r{index}",
                "query": query,
                "output": output,
                "reference": str(a + b),
                "label": label,
            }
        )
    return rows


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
