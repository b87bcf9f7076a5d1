"""Numbers in any notation: fractions, powers of ten, scale words and other countries' marks."""

import math
import re
from typing import Any

from autopyverifier.toolkit._marks import read_ending
from autopyverifier.toolkit._plain import Percentage, as_share, number_claimed, plain_numbers
from autopyverifier.toolkit._references import accepted_answers

__all__ = ["committed_number", "number_error", "numbers_in"]

SCALES = {"thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
# Applied in order, these leave each number in a plain spelling.
NUMBER_SPELLINGS: list[tuple[str, Any]] = [
    (r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\(?=\$)", ""),
    (r"\{,\}|,\\!|(?<=\d)(?:\\,|['\u2009])(?=\d{3})", ","),
    # Thousands: "1.234,5" and "1.234.567", then "1,25,000".
    (
        r"(?<![\d.,])\d{1,3}(?:(?:\.\d{3}){1,9}(?=,\d)|(?:\.\d{3}){2,9}(?!\.?\d))",
        lambda number: number[0].replace(".", ""),
    ),
    (r"(?<![\d.,])(\d\d?),(\d\d),(\d{3})(?![\d,])", r"\1\2\3"),
    # The commas of "1,2,3" and "(2,5)" part numbers.
    (r"(?<![\d,])\d\d?(?:,\d\d?\b){2,}|[(\[]\d+,\d\d?[)\]]", lambda run: run[0].replace(",", ", ")),
    (r"(?<=\d) ?(?:\\times|\\cdot|[x×*]) ?10\^[{(]?(-?\d\d?)\b[})]?", r"e\1"),
    (rf"(?<=\d) ?({'|'.join(SCALES)})\b", lambda scale: f"e{SCALES[scale[1]]}"),
    (
        r"(?<![\w.^/,])(\d{1,30})/([1-9]\d{0,30})(?![\d^/]|\.\d)",
        lambda fraction: str(int(fraction[1]) / int(fraction[2])),
    ),
]


def numbers_in(text: str) -> list[float]:
    """The numbers in a text, with signs, separators, exponents, scale words and fractions read."""
    return plain_numbers(respelt_numbers(text))


def respelt_numbers(text: str) -> str:
    for pattern, spelling in NUMBER_SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def committed_number(reply: str, query: str = "") -> float | None:
    """The last number of the answer or conclusion, preferring one that the query did not give.

    NaN for a hedge or a withdrawn answer, and None if no number could be read.
    """
    answers, sentence, _ = read_ending(reply)
    if answers is None or not reply.strip():
        return None
    return number_claimed(list(map(respelt_numbers, answers or [sentence])), query)


def number_error(number: float | None, expected: object) -> float:
    """How far a number is from the nearest expected one, relatively: 0 if equal, at most 1."""
    if number is None or not math.isfinite(number):
        return 1.0
    errors = [1.0]
    for answer in accepted_answers(expected):
        for target in numbers_in(answer)[-1:]:
            errors.append(relative_error(number, target))
            if isinstance(number, Percentage) != isinstance(target, Percentage):
                errors.append(relative_error(as_share(number), as_share(target)))
    return min(errors)


def relative_error(first: float, second: float) -> float:
    return abs(first - second) / (max(abs(first), abs(second)) or 1)
