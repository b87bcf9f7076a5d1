"""Evaluate an expression in LaTeX or plain notation, without `eval` and with bounded work.

The readers consume a reversed list of tokens. Rational numbers stay exact. `sample` picks the
values of the variables, so that two expressions can be compared at the same points.
"""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

__all__ = ["evaluate_maths"]

Tokens = list[str]

MATHS_FUNCTIONS: dict[str, Callable[..., float]] = {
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
    rf"""\d*\.?\d+(?:[eE][-+]?\d\d?\d?(?!\d))? | (?<=\\)[A-Za-z]+ | sqrt | pi
    | {"|".join(MATHS_FUNCTIONS)} | [A-Za-z](?:[a-z]{{2,}}|\d|_\w|_\{{\w+\}}) | [^\s\\]""",
    re.X,
)
VARIABLE = re.compile(
    r"(?![ei]$)(?:[A-Za-zα-ω](?:_.+)?|alpha|beta|gamma|delta|theta|lambda|mu|rho|sigma|phi|omega)"
)
NUMBERS_IN_A_ROW = re.compile(r"(?<![_^\d])\d+ +[\d.]|\.\d*\.")
END = "the end"
MOST_BITS = 50_000


def evaluate_maths(text: str, sample: float = 1) -> Any:
    """The value of an expression, or None if it is not one, is undefined or is too large."""
    value = exact_value(text, sample)
    if not isinstance(value, Fraction):
        return value
    return float(value) if value % 1 and abs(value) < 1e300 else int(value)


def exact_value(text: str, sample: float = 1) -> Any:
    """None unless every token is understood. Two numbers in a row are no product."""
    tokens = [END, *reversed(MATHS_TOKEN.findall(text))]
    if len(text) > 1000 or len(tokens) > 150 or NUMBERS_IN_A_ROW.search(text):
        return None
    try:
        return read_sum(tokens, sample, END)
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
        return None


def take_token(tokens: Tokens, *wanted: str) -> str:
    """Remove and return the next token if it is a wanted one."""
    return tokens.pop() if tokens[-1] in wanted else ""


def read_sum(tokens: Tokens, sample: float, closing: str) -> Any:
    total = read_product(tokens, sample, closing)
    while tokens[-1] in ("+", "-"):
        term = read_product(tokens, sample, closing)
        total += term
        if isinstance(total, (float, complex)) and abs(total) < 1e-13 * abs(term):
            total = 0  # All that is left is rounding error.
    if (token := tokens.pop()) == closing:
        return total
    return stacked(token, total, read_sum(tokens, sample, closing))


def read_product(tokens: Tokens, sample: float, closing: str) -> Any:
    value = read_power(tokens, sample)
    while tokens[-1] not in ("+", "-", "over", "choose", closing):
        operator = take_token(tokens, "*", "/")
        factor = read_power(tokens, sample)
        value = quotient(value, factor) if operator == "/" else value * factor
        refuse_huge(value, 1)
    return value


def quotient(top: Any, bottom: Any) -> Any:
    return Fraction(top, bottom) if type(top) is type(bottom) is int else top / bottom


def refuse_huge(value: Any, power: Any) -> None:
    """Refuse a power of a value that would be slow to work out, or too small for a float."""
    if isinstance(value, (float, complex)):
        size = abs(math.log2(abs(value or 1))) / 1000
    else:
        size = (value.numerator * value.denominator).bit_length() / MOST_BITS
    if size * abs(power) > 1:
        raise OverflowError


def read_power(tokens: Tokens, sample: float) -> Any:
    if sign := take_token(tokens, "+", "-"):
        return read_power(tokens, sample) * int(sign + "1")
    value = read_atom(tokens, sample)
    if take_token(tokens, "!"):
        value = factorial_of(value)
    if sign := take_token(tokens, "°", "%"):
        value = math.radians(value) if sign == "°" else quotient(value, 100)
    if take_token(tokens, "^"):
        exponent = read_power(tokens, sample)
        refuse_huge(value, exponent)
        value = (Fraction(value) if type(value) is int else value) ** exponent
    return value


def factorial_of(value: Any) -> Any:
    if value % 1 or value > 4000:
        return math.gamma(value + 1)
    return math.factorial(int(value))


def stacked(name: str, top: Any, bottom: Any) -> Any:
    """A fraction or a binomial coefficient."""
    if name in ("frac", "over"):
        return quotient(top, bottom)
    return quotient(factorial_of(top), factorial_of(bottom) * factorial_of(top - bottom))


def read_atom(tokens: Tokens, sample: float) -> Any:
    token = tokens.pop()
    if token[0] in "0123456789.":
        return int(token) if token.isdecimal() else Fraction(token)
    if token in MATHS_BRACKETS:
        value = read_sum(tokens, sample, MATHS_BRACKETS[token])
        if token == "lfloor":
            return math.floor(value + 1e-12)
        if token == "lceil":
            return math.ceil(value - 1e-12)
        return abs(value) if token == "|" else value
    if token in ("frac", "binom"):
        return stacked(token, read_atom(tokens, sample), read_atom(tokens, sample))
    if token == "sqrt":
        degree = read_atom(tokens, sample) if tokens[-1] == "[" else 2
        value = read_atom(tokens, sample)
        sign = -1 if degree % 2 and value < 0 else 1
        return sign * (sign * value) ** (1.0 / degree)
    if token in MATHS_FUNCTIONS:
        return read_function(token, tokens, sample)
    return sample_value(token, sample) if VARIABLE.fullmatch(token) else MATHS_CONSTANTS[token]


def sample_value(name: str, sample: float) -> Any:
    """A variable's value: up to 60 times the sample, whole if it is, and unrelated to others."""
    scattered = pow(int.from_bytes(re.sub("[{}]", "", f"{name}{sample}").encode(), "big"), 5, 10007)
    return sample * (2 + (scattered / 173 if sample % 1 else scattered % 59))


def read_function(name: str, tokens: Tokens, sample: float) -> Any:
    base = read_atom(tokens, sample) if name == "log" and take_token(tokens, "_") else math.e
    power = read_atom(tokens, sample) if take_token(tokens, "^") else 1
    if power == -1:
        name, power = "arc" + name, 1
    bracketed = tokens[-1] in MATHS_BRACKETS
    argument = read_atom(tokens, sample) if bracketed else read_power(tokens, sample)
    while not bracketed and VARIABLE.fullmatch(tokens[-1].replace("pi", "p")):
        argument *= read_power(tokens, sample)  # As in "sin 2x".
    value = MATHS_FUNCTIONS[name](argument) / math.log(base)
    return 0 if abs(value) < 1e-14 * min(1, abs(argument)) else value**power
