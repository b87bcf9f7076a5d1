"""Find plain arithmetic in a text, and work it out."""

import math
import re
from collections.abc import Iterator
from typing import Any

from autopyverifier.toolkit._expressions import evaluate_maths
from autopyverifier.toolkit._marks import committed_answer

__all__ = ["arithmetic_value", "expression_in", "false_equations", "last_expression", "operands"]

# Applied in order, these leave arithmetic as Python writes it, but for ^.
ARITHMETIC_SPELLINGS = [
    (r"(?<=[\d)]) ?\*\* ?(?=[\d(])", "^"),
    (r"(?m)^ {0,8}(?:[-*•]|\d{1,2}[.)]) (?=[\d($\\])|\*\*|\\left|\\right|\\?\$|[€£]", ""),
    (r"\\[dt]?frac\{([^{}]{1,80})\}\{([^{}]{1,80})\}", r"((\1)/(\2))"),
    (r"\\times|\\cdot|[×·]|(?<=[\d)]) ?x ?(?=[\d(])", "*"),
    (r"\\div|÷", "/"),
    (r"[−–]", "-"),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"(?<=\d),(?=\d)", "."),
    (r"(?<=[\d)])\((?=[-\d(])", "*("),
]
ARITHMETIC_RUN = re.compile(r"(?:[-\d+*/^()= ]|\.(?=\d))+")
OPERATION = re.compile(r"[\d)] ?[-+*/^]")
# An expression that began before the run, as in "x + 2", "2x - 1" or "f(3)".
CARRIED_ON = re.compile(r"[^\s:](?: ?[+*/^]| - |-)|[A-Za-z_{%!√][\d(]")
# One that goes on after it, as in "= 3x", "= 50%", "= 2 million" or "= 4 boxes * 5".
CARRIES_ON = re.compile(r"[\d)](?:[A-Za-z%!_:]|\\[a-z%])| (?:%|\w+illion|\\[a-z]|\w+ [-+*/] )")


def arithmetic_value(expression: str) -> float:
    """The value of numbers joined by + - * / ^ and brackets. NaN if it has none."""
    value = evaluate_maths(expression.replace("**", "^"))
    is_plain = re.fullmatch(r"[-+*/^().\d\s]+", expression) and isinstance(value, (int, float))
    return value if is_plain else math.nan


def operands(expression: str) -> list[float]:
    """The numbers that an expression is made of, without their signs."""
    return list(map(float, re.findall(r"\d*\.?\d+", expression)))


def equation_chains(text: str) -> Iterator[list[str]]:
    """The sides of each run of arithmetic, as ["2 * 3", "6"]. Those with unknowns are left out."""
    for pattern, spelling in ARITHMETIC_SPELLINGS:
        text = re.sub(pattern, spelling, text)
    text = f"\n{text}"
    for run in ARITHMETIC_RUN.finditer(text):
        if not OPERATION.search(run[0]):
            continue
        sides = list(map(without_stray_brackets, run[0].split("=")))
        if CARRIED_ON.match(text, run.start() - 1) or not OPERATION.search(sides[0]):
            sides.pop(0)
        if sides and CARRIES_ON.match(text, run.end() - 1):
            sides.pop()
        yield [side for side in sides if re.search(r"[\d)]$", side)]


def without_stray_brackets(side: str) -> str:
    """A side without the brackets that belong to the prose around it."""
    side = side.lstrip(" )").rstrip(" (")
    unclosed = side.count("(") - side.count(")")
    return side.removeprefix("(" * unclosed).removesuffix(")" * -unclosed)


def expressions_in(text: str) -> list[str]:
    """Of each run of arithmetic, the side with the most numbers."""
    chains = filter(None, equation_chains(text))
    longest = [max(sides, key=lambda side: len(operands(side))) for sides in chains]
    return list(filter(OPERATION.search, longest))


def expression_in(text: Any) -> str | None:
    """The longest arithmetic expression in a text, such as a query."""
    return max(expressions_in(str(text)), key=len, default=None)


def last_expression(reply: str) -> str | None:
    """The arithmetic expression that a reply gives as its answer, or else ends on.

    "" for a hedge or a withdrawn answer, and None if no expression could be read.
    """
    answer = committed_answer(reply)
    found = expressions_in(reply)[-1:] if answer is None else expressions_in(answer)
    if answer == "" or len(set(found)) > 1:
        return ""
    return found[0] if found else None


def false_equations(text: str) -> int | None:
    """How many of the text's equations between numbers are false. None if it has none."""
    outcomes: list[bool] = []
    for chain in equation_chains(text):
        sides = [side for side in chain if arithmetic_value(side) is not math.nan]
        outcomes += map(sides_agree, sides, sides[1:])
    return outcomes.count(False) if outcomes else None


def sides_agree(left: str, right: str) -> bool:
    """Whether two sides are equal, but for decimals on the right that are rounded or cut short."""
    places = max(map(len, re.findall(r"\.(\d+)", right)), default=0)
    ours, theirs = arithmetic_value(left), arithmetic_value(right)
    if not places or max(abs(ours), abs(theirs)) > 1e15:
        return ours == theirs
    error = (ours - theirs) * 10.0 ** min(places, 9)
    is_cut_short = error * ours > 0 and abs(error) < 0.999
    return abs(error) <= 0.501 or is_cut_short
