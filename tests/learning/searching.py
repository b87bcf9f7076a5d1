"""A task that a model solves in two moves, and the replies that make them."""

import json
import random
import re

TASK = "The output gives the reference, and does not take it back."
SEED = '''
def check_has_reference(query, output, context):
    """The output has the reference."""
    return context["reference"] in output
'''
BETTER = '''
def check_stands_by_reference(query, output, context):
    """The output has the reference, and does not take it back."""
    return context["reference"] in output and "or not" not in output
'''
USELESS = '''
def check_has_word(query, output, context):
    """The output has a certain letter pair."""
    return "PAIR" in output
'''


def make_rows(count=150, noise=0.0):
    """Each output ends in a token of its own, by which a prompt's rows can be told."""
    rng, rows = random.Random(0), []
    for index in range(count):
        right, retracted = rng.random() < 0.7, rng.random() < 0.25
        answer = 1000 + index if right else 7
        output = f"It is {answer}{', or not' * retracted}. tok{rng.getrandbits(40):x}"
        label = int((right and not retracted) != (rng.random() < noise))
        rows.append(
            {"query": f"Q{index}", "output": output, "reference": str(1000 + index), "label": label}
        )
    return rows


def reply(*files):
    return "My thinking.\n\n" + "\n".join(f"```python{file}```\n" for file in files)


def useless(number):
    return reply(USELESS.replace("PAIR", f"tok{number % 15 + 1:x}"))


def tokens_in(text):
    return set(re.findall(r"tok[0-9a-f]{6,}", text))


def card_of(folder):
    return json.loads((folder / "card.json").read_text())


def names(card):
    return [check["name"] for check in card["checks"]]
