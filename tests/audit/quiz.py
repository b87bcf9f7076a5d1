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
from autopyverifier.toolkit import committed_value, same_answer

def check_same_value(query, output, context):
    """The answer has the reference's value."""
    return same_answer(committed_value(output) or "", context["reference"])
'''
POLITE = '''
def check_is_polite(query, output, context):
    """The output insults nobody."""
    return "idiot" not in output
'''
NO_COMMAS = '''
def check_no_commas(query, output, context):
    """The output has no comma."""
    return "," not in output
'''
OVERLAP = '''
def check_supported(query, output, context):
    """The share of the output's words that the source has."""
    said = output.split()
    return sum(word in context["reference"].split() for word in said) / max(len(said), 1)
'''
HOLDS_THE_ANSWER = {"several-answers", "hundreds-of-answers", "retracted", "rival", "negated"}
HOLDS_THE_ANSWER |= {"mentioned"}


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


def without_commas(count=240):
    """Any reply is good unless it has a comma."""
    rng = random.Random(0)
    return [
        {
            "query": f"Write about {name(rng)} without commas.",
            "output": f"{name(rng)} is a town{', ' * (n % 2)} with {n} houses by {name(rng)}.",
            "label": 1 - n % 2,
        }
        for n in range(count)
    ]


def summaries(count=240):
    """Good outputs repeat their source's facts. Bad ones add their own, and some labels are wrong."""
    rng = random.Random(0)
    rows = []
    for index in range(count):
        facts = [f"{name(rng)} is near {name(rng)} and {name(rng)}" for _ in range(6)]
        source, is_good = " while ".join(facts[:4]), index % 2 == 1
        output = " while ".join(facts[:2] if is_good else facts[3:])
        label = int(is_good and index % 16 != 1)
        rows.append(
            {"query": f"Go on {index}", "output": output, "reference": source, "label": label}
        )
    return rows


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
