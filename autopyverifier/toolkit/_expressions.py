"""Evaluate an expression in LaTeX or plain notation, without `eval` and with bounded work.

The readers consume a reversed list of tokens. Whole numbers stay exact. `sample` picks the values
of the variables, so that two expressions can be compared at the same points.
"""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

__all__ = ["evaluate_maths"]

MATHS_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "cot": lambda x: 1 / math.tan(x),
    "sec": lambda x: 1 / math.cos(x),
    "csc": lambda x: 1 / math.sin(x),
    "arcsin": math.asin,
    "arccos": math.acos,
    "arctan": math.atan,
    "exp": math.exp,
    "ln": math.log,
    "log": math.log,
}
MATHS_CONSTANTS = {"pi": math.pi, "e": math.e, "i": 1j, "infty": math.inf}
MATHS_BRACKETS = {"(": ")", "{": "}", "[": "]", "|": "|", "lfloor": "rfloor", "lceil": "rceil"}
MATHS_TOKEN = re.compile(
    r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\\[A-Za-z]+|sqrt|pi|"
    + "|".join(MATHS_FUNCTIONS)
    + r"|[A-Za-z]_(?:\w|\{\w+\})|\S"
)


@lru_cache(maxsize=256)
def evaluate_maths(text: str, sample: float = 1) -> Any:
    """The value of an expression, or None if it is not one, is undefined or is too large."""
    tokens = [token.removeprefix("\\") for token in reversed(MATHS_TOKEN.findall(text[:1000]))]
    numbers_in_a_row = re.search(r"(?<![_^\d])\d+ +\d|\.\d*\.", text[:1000])
    if len(text) > 1000 or len(tokens) > 150 or numbers_in_a_row:
        return None
    try:
        value = read_sum(tokens, sample)
    except (ArithmeticError, IndexError, RecursionError, TypeError, ValueError):
        return None
    return None if tokens else value


def take_token(tokens: list[str], *wanted: str) -> str:
    """Remove and return the next token if it is a wanted one."""
    return tokens.pop() if tokens and tokens[-1] in wanted else ""


def quotient(top: Any, bottom: Any) -> Any:
    """Exact if the result is whole, or too small for a float."""
    if isinstance(top, int) and isinstance(bottom, int):
        if top % bottom == 0:
            return top // bottom
        if bottom.bit_length() - top.bit_length() > 1000:
            return Fraction(top, bottom)
    return top / bottom


def read_sum(tokens: list[str], sample: float, closing: str = "") -> Any:
    total = read_product(tokens, sample, closing)
    while tokens and tokens[-1] in ("+", "-"):
        term = read_product(tokens, sample, closing)
        total += term
        if not isinstance(total, int) and abs(total) < 1e-13 * abs(term):
            total = 0  # All that is left is rounding error.
    if closing and tokens.pop() != closing:
        raise ValueError("unbalanced brackets")
    return total


def read_product(tokens: list[str], sample: float, closing: str) -> Any:
    value = read_power(tokens, sample)
    while tokens and tokens[-1] not in ("+", "-", closing):
        operator = take_token(tokens, "*", "/")
        factor = read_power(tokens, sample)
        value = quotient(value, factor) if operator == "/" else value * factor
        if isinstance(value, int) and value.bit_length() > 50000:
            raise OverflowError("too large to work out")
    return value


def read_power(tokens: list[str], sample: float) -> Any:
    if sign := take_token(tokens, "+", "-"):
        return read_power(tokens, sample) * (-1 if sign == "-" else 1)
    value = read_atom(tokens, sample)
    if take_token(tokens, "!"):
        exact = isinstance(value, int) and value <= 3000
        value = math.factorial(value) if exact else math.gamma(value + 1)
    if take_token(tokens, "°"):
        value = math.radians(value)
    if take_token(tokens, "^"):
        value = raised(value, read_power(tokens, sample))
    return value


def raised(base: Any, exponent: Any) -> Any:
    is_exact = isinstance(base, int) and isinstance(exponent, int)
    bits = abs(exponent * math.log2(abs(base))) if base else 0
    if bits > (30000 if is_exact else 1000):
        raise OverflowError("too large to work out")
    return quotient(1, base**-exponent) if is_exact and exponent < 0 else base**exponent


def read_atom(tokens: list[str], sample: float) -> Any:
    token = tokens.pop()
    if token[0] in "0123456789.":
        return int(token) if token.isdigit() else float(token)
    if token in MATHS_BRACKETS:
        value = read_sum(tokens, sample, MATHS_BRACKETS[token])
        if token in ("lfloor", "lceil"):
            return math.floor(value + 1e-12) if token == "lfloor" else math.ceil(value - 1e-12)
        return abs(value) if token == "|" else value
    if token in ("frac", "binom"):
        top, bottom = read_atom(tokens, sample), read_atom(tokens, sample)
        if token == "frac":
            return quotient(top, bottom)
        if isinstance(top, int) and isinstance(bottom, int) and top <= 10000:
            return math.comb(top, bottom)
        orders = math.gamma(top + 1) / math.gamma(top - bottom + 1)
        return orders / math.gamma(bottom + 1)
    if token == "sqrt":
        degree = read_atom(tokens, sample) if tokens[-1] == "[" else 2
        value = read_atom(tokens, sample)
        if degree % 2 and value < 0:
            return -(abs(value) ** (1 / degree))
        return value ** (1 / degree)
    if token in MATHS_FUNCTIONS:
        return read_function(token, tokens, sample)
    return MATHS_CONSTANTS.get(token) or sample_value(token, sample)


def sample_value(name: str, sample: float) -> float:
    """A variable's value: up to 60 times the sample, whole if it is, and unrelated to others."""
    if not name[0].isalpha():
        raise ValueError(f"unexpected {name}")
    spelling = re.sub("[{}]", "", name).encode()
    code = int.from_bytes(spelling, "big") + int(1000 * sample)
    scattered = pow(code, 5, 10007)
    return sample * (2 + (scattered % 59 if isinstance(sample, int) else scattered / 173))


def read_function(name: str, tokens: list[str], sample: float) -> Any:
    base = read_atom(tokens, sample) if take_token(tokens, "_") else None
    power = read_atom(tokens, sample) if take_token(tokens, "^") else 1
    if power == -1 and "arc" + name in MATHS_FUNCTIONS:
        name, power = "arc" + name, 1
    bracketed = tokens[-1] in MATHS_BRACKETS
    argument = read_atom(tokens, sample) if bracketed else read_power(tokens, sample)
    while not bracketed and tokens and re.fullmatch(r"[a-z]|pi|theta", tokens[-1]):
        argument *= read_power(tokens, sample)  # As in "sin 2x".
    value = MATHS_FUNCTIONS[name](argument) / (math.log(base) if base else 1)
    return 0 if abs(value) < 1e-14 * min(1, abs(argument)) else value**power
