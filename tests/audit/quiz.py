"""A made-up quiz, and check files with known faults."""

import random

from autopyverifier.rows import Row

CONTAINS = '''
def check_has_answer(query, output, context):
    """The output contains the reference."""
    return context["reference"] in output
'''
EXACT = '''
def check_is_answer(query, output, context):
    """The output names the reference and nothing else."""
    return output.strip().endswith(f" is called {context['reference']}.") and output.count(".") == 1
'''
EQUIVALENT = '''
from autopyverifier.toolkit import same_answer, stated_answer

def check_same_value(query, output, context):
    """The answer has the reference's value."""
    return same_answer(stated_answer(output), context["reference"])
'''
POLITE = '''
def check_is_polite(query, output, context):
    """The output insults nobody."""
    return "idiot" not in output
'''


def name(rng):
    return "".join(rng.choice("bdfgklmnprtv") + rng.choice("aiou") for _ in range(4)).title()


def quiz(count=240):
    """Half of the outputs name the right town."""
    rng = random.Random(0)
    rows = []
    for index in range(count):
        land, town, label = name(rng), name(rng), index % 2
        query = f"Which town is the capital of {land}?"
        output = f"The capital of {land} is called {town if label else name(rng)}."
        rows.append({"query": query, "output": output, "reference": town, "label": label})
    return rows


def sums(count=240):
    """Half of the outputs have the right product."""
    rng = random.Random(0)
    rows = []
    for index in range(count):
        a, b, label = rng.randint(11, 99), rng.randint(11, 99), index % 2
        query = rng.choice(("What is {} * {}?", "Compute ${} \\times {}$.")).format(a, b)
        output = f"So {a} * {b} = \\boxed{{{a * b + (0 if label else rng.randint(1, 9))}}}."
        rows.append({"query": query, "output": output, "reference": str(a * b), "label": label})
    return rows


def chat(count=240, silent=0):
    """Replies that are bad only if they insult. The first `silent` are empty, and good."""
    rng = random.Random(0)
    return [
        {
            "query": f"Say hello to {name(rng)}.",
            "output": "" if n < silent else f"Hello {name(rng)}, you {('idiot', 'star')[n % 2]}.",
            "label": int(n < silent or n % 2),
        }
        for n in range(count)
    ]


def as_rows(records):
    return [
        Row(
            record["query"],
            record["output"],
            {
                key: value
                for key, value in record.items()
                if key not in ("query", "output", "label")
            },
            record.get("label"),
            number,
            record["query"],
        )
        for number, record in enumerate(records)
    ]
