"""Arithmetic word problems of one or two steps, from templates."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from _shipped.problem import NAMES, Problem

THINGS = (
    "apples", "marbles", "stickers", "pencils", "shells", "cookies", "stamps", "buttons",
    "books", "coins", "cards", "beads",
)  # fmt: skip
REQUESTS = (
    "",
    " Keep it short.",
    " Show the calculation, then give the answer.",
    " Answer in one or two sentences.",
)
SMALL, MEDIUM, LARGE = (2, 9), (11, 24), (25, 60)


@dataclass(frozen=True)
class Template:
    """A story with numbers a, b, c drawn from `ranges`; `ab` is the product of the first two."""

    kind: str
    text: str
    ranges: tuple[tuple[int, int], ...]
    solve: Callable[..., int]


TEMPLATES = (
    Template(
        "add",
        "{who} has {a} {things} and finds {b} more. How many {things} does {who} have now?",
        (MEDIUM, SMALL),
        lambda a, b: a + b,
    ),
    Template(
        "add",
        "{who} has {a} {things} and {other} has {b}. How many {things} do they have together?",
        (LARGE, MEDIUM),
        lambda a, b: a + b,
    ),
    Template(
        "add",
        "After giving away {a} {things}, {who} has {b} left. How many did {who} have at first?",
        (SMALL, MEDIUM),
        lambda a, b: a + b,
    ),
    Template(
        "subtract",
        "{who} has {a} {things} and gives {b} to {other}. How many does {who} have left?",
        (MEDIUM, SMALL),
        lambda a, b: a - b,
    ),
    Template(
        "subtract",
        "A book has {a} pages. {who} has read {b} of them. How many pages are left to read?",
        (LARGE, MEDIUM),
        lambda a, b: a - b,
    ),
    Template(
        "subtract",
        "{who} is {a} years old and {other} is {b}. How many years older is {who}?",
        (MEDIUM, SMALL),
        lambda a, b: a - b,
    ),
    Template(
        "multiply",
        "{who} has {a} boxes with {b} {things} in each. How many {things} is that in all?",
        (SMALL, SMALL),
        lambda a, b: a * b,
    ),
    Template(
        "multiply",
        "A ticket costs ${a}. {who} buys {b} tickets. How many dollars does {who} pay?",
        (MEDIUM, SMALL),
        lambda a, b: a * b,
    ),
    Template(
        "divide",
        "{who} shares {ab} {things} equally among {a} friends. How many does each friend get?",
        (SMALL, SMALL),
        lambda a, b: b,
    ),
    Template(
        "divide",
        "{who} walks {a} miles a day. How many days does it take to walk {ab} miles?",
        (SMALL, SMALL),
        lambda a, b: b,
    ),
    Template(
        "two_steps",
        "A bus has {a} passengers. {b} get off and {c} get on. How many are on the bus now?",
        (MEDIUM, SMALL, SMALL),
        lambda a, b, c: a - b + c,
    ),
    Template(
        "two_steps",
        "{who} buys {a} packs of {b} {things}, then loses {c} {things}. How many are left?",
        ((3, 6), (4, 9), SMALL),
        lambda a, b, c: a * b - c,
    ),
    Template(
        "two_steps",
        "{who} has {a} {things}. {other} has {b} more than {who}. How many do they have in total?",
        (SMALL, SMALL),
        lambda a, b: 2 * a + b,
    ),
    Template(
        "two_steps",
        "{who} has ${a} and buys {b} pens at ${c} each. How many dollars are left?",
        (LARGE, (2, 4), (2, 6)),
        lambda a, b, c: a - b * c,
    ),
)


def pose(rng: Random) -> Problem:
    """Draw one problem; its reference is the answer, as text."""
    template = rng.choice(TEMPLATES)
    numbers = [rng.randint(low, high) for low, high in template.ranges]
    who, other = rng.sample(NAMES, 2)
    story = template.text.format(
        who=who,
        other=other,
        things=rng.choice(THINGS),
        ab=numbers[0] * numbers[1],
        **dict(zip("abc", numbers, strict=False)),
    )
    answer = str(template.solve(*numbers))
    return Problem(story + rng.choice(REQUESTS), answer, template.kind)
