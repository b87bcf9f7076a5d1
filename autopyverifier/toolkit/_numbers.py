"""The full reader of numbers: fractions, exponents, scale words and other countries' notation."""

import math
import re
from typing import Any

from autopyverifier.toolkit._answers import after_thinking, closing_sentence, moves_on
from autopyverifier.toolkit._marks import standing_answers
from autopyverifier.toolkit._plain import DENIED_NUMBER, NUMBER_HEDGE, Percentage, as_share
from autopyverifier.toolkit._references import accepted_answers

__all__ = ["committed_number", "final_number", "number_error", "numbers_in"]

# Applied in order, these leave each number as Python writes it, or as a fraction.
NUMBER_SPELLINGS: list[tuple[str, Any]] = [
    (r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"−", "-"),
    (r"\\(?=[$%])", ""),
    (r"\{,\}|,\\!", ","),
    # Thousands: "1.234,5" and "1.234.567"; then "1,234", "1 234" and "1\,234".
    (
        r"(?<![\d.,])\d{1,3}(?:(?:\.\d{3}){1,9}(?=,\d)|(?:\.\d{3}){2,9}(?!\.?\d))",
        lambda number: number[0].replace(".", ""),
    ),
    (
        r"(?<![\d.])[1-9]\d{0,2}(?:(?:[, '\u00a0\u2009\u202f]|\\,)\d{3}(?!\d)){1,9}",
        lambda number: re.sub(r"\D", "", number[0]),
    ),
    (r"(?<![\d.,])(\d\d?),(\d\d)(\d{3})(?![\d,])", r"\1\2\3"),  # Of "1,25,000".
    # A decimal comma, unless it is one of several: "2,5" but not "1,2,3" or "(2,5)".
    (r"(?<![\d,.(\[])(\d{1,30}),(?=\d+(?![\d)\]]|[,.]\d))", r"\1."),
    (r"(?<=\d) ?(?:\\times|\\cdot|[x×*]) ?10\^[{(]?(-?\d\d?)\b[})]?", r"e\1"),
]
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
SIGNED_NUMBER = re.compile(
    r"""((?<![A-Za-z\d)])-)? [$€£]? (?<![A-Za-z\d_^.]) (?<!\^\{)  # Not in a name or an exponent.
    ( (?:\d{1,30}(?:\.\d+)?|\.\d+) (?:[eE][-+]?\d\d?)? )
    (?:/([1-9]\d{0,30}))? (\ ?%|\ percent\b)?""",
    re.X,
)
# A reason or a denied number after an answer.
ASIDE = r"\b(?:since|because|when)\b|" + DENIED_NUMBER
FORMULA = re.compile(r"(?:\d\^\{?\d|10[⁻²³⁴-⁹]|\\sqrt|\\pi|\\overline)[^=]*$")


def numbers_in(text: str) -> list[float]:
    """The numbers in a text, with signs, thousands separators, exponents and fractions read."""
    numbers = []
    for sign, digits, divisor, percent in SIGNED_NUMBER.findall(respelt_numbers(text)):
        value = float(sign + digits) / float(divisor or 1)
        numbers.append(Percentage(value) if percent else value)
    return numbers


def respelt_numbers(text: str) -> str:
    for pattern, spelling in NUMBER_SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def committed_number(reply: str, query: str = "") -> float | None:
    """The last number of the answer or conclusion, preferring one that the query did not give.

    NaN for a hedge or a withdrawn answer, and None if no number could be read.
    """
    marked, standing = standing_answers(reply)
    if moves_on(standing, marked):
        return None
    phrases = [re.split(ASIDE, answer)[0] for answer in marked]
    if not marked and standing.strip():
        phrases = [closing_sentence(standing)]
    given, found = set(numbers_in(query)), set()
    for phrase in phrases:
        claim = respelt_numbers(phrase[-200:]).rpartition("=")[2]
        numbers = numbers_in(with_scales_applied(claim))
        if not phrase or (numbers and re.search(NUMBER_HEDGE, claim)):
            return math.nan
        if not numbers or FORMULA.search(claim):
            return None
        new = [number for number in numbers if number not in given] or numbers
        found.add(new[-1])
    if len(found) > 1:
        return math.nan
    return found.pop() if found else None


def with_scales_applied(text: str) -> str:
    """The text with "2.5 million" as 2500000."""

    def scaled(match: re.Match[str]) -> str:
        return f"{float(match[1]) * SCALES[match[2]]:.15g}"

    return re.sub(rf"(?<![\d.])(\d{{1,15}}(?:\.\d+)?) ?({'|'.join(SCALES)})\b", scaled, text)


def final_number(text: str, given: str = "") -> float | None:
    """The last number of the answer or conclusion, preferring one not given. None for a hedge."""
    number = committed_number(after_thinking(text), given)
    return None if number is None or math.isnan(number) else number


def number_error(number: float | None, expected: object) -> float:
    """How far a number is from the nearest expected one, relatively: 0 if equal, at most 1."""
    if number is None or math.isnan(number):
        return 1.0
    errors = [1.0]
    for answer in accepted_answers(expected):
        for target in numbers_in(with_scales_applied(answer))[-1:]:
            errors.append(relative_error(number, target))
            if isinstance(number, Percentage) != isinstance(target, Percentage):
                errors.append(relative_error(as_share(number), as_share(target)))
    return min(errors)


def relative_error(first: float, second: float) -> float:
    return abs(first - second) / (max(abs(first), abs(second)) or 1)
