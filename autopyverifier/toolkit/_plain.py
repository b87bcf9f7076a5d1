"""The last number of a reply's conclusion, for simple tasks."""

import math
import re
from typing import Any

from autopyverifier.toolkit._marks import read_ending

__all__ = ["last_number", "same_number"]

# The working before the last equals sign, and a reason or a denied number after the claim.
AROUND_CLAIM = r"(?s)^.*=|\b(?:since|because) .*|(?:, | and | \()not \W?\d.*"
# "1,250.5", "12 500", "-$3", "2,5", "1E+1" or "40%": sign, whole part, decimals, exponent, percent.
NUMBER = r"""(?x) ((?<![\w)])[-−])? [$€£]? (?<![A-Za-z\d^]) (?<!\^\{)
    ([1-9]\d{0,2}(?:[,\ \u00a0\u202f]\d{3}){1,9}(?!\d) | \d+ | (?=\.\d))
    (?:[.,](\d+))? ([eE][-+]?\d+)? (\ ?\\?%|\ percent\b)?"""
RIVAL_NUMBER = r"\d(?:[,;]?\s(?!\d{3}\b)|;| (?:and|or|/|\|) |\n- )\$?\d[\d.,]*\D*$"
# What is more than a number: "3/4", "2^5", "43_8", "\sqrt{2}", "1.234,5", "3 million".
MORE_THAN_A_NUMBER = r"""(?x) \d\ ?[-+*×/:^_]\ ?[\d{] | \d[!⁻²³⁴-⁹₀-₉√π] | \\(?:.?frac|sqrt|pi|over)
    | [.,]\d\d?,\d | \.\d+[.,]\d | \{, | \d\ \w{2,3}(?:llion|usand)
    | \d\ ?[kKMB]\b | \d[a-df-z]\b | (?:minus|negative)\ \d"""


class Percentage(float):
    """A number that was written with a percent sign."""


def last_number(reply: str, query: str = "") -> float | None:
    """The last number of the answer or conclusion, preferring one that the query did not give.

    NaN for a hedge or a withdrawn answer, and None if no plain number could be read.
    """
    answers, sentence, _ = read_ending(reply)
    if answers is None or not reply.strip():
        return None
    return number_claimed(answers or [sentence], query)


def number_claimed(phrases: list[str], query: str) -> float | None:
    found = set()
    for phrase in phrases:
        claim = re.sub(AROUND_CLAIM, "", phrase[-300:])
        if re.search(RIVAL_NUMBER, claim) or not phrase:
            return math.nan
        numbers = plain_numbers(claim)
        if not numbers or re.search(MORE_THAN_A_NUMBER, claim):
            return None
        new = set(numbers).difference(plain_numbers(query)) or numbers
        found.add([number for number in numbers if number in new][-1])
    return found.pop() if len(found) == 1 else math.nan


def plain_numbers(text: str) -> list[float]:
    numbers = []
    for sign, whole, decimals, exponent, percent in re.findall(NUMBER, text):
        value = float(re.sub(r"\D", "", whole) + "." + decimals + exponent)
        kind = Percentage if percent else float
        numbers.append(kind(-value if sign else value))
    return numbers


def same_number(number: float | None, reference: Any) -> bool | None:
    """Whether a number is the one that the reference, or one in a list, ends on. 25% is 0.25.

    None if the reference is no plain number.
    """
    if isinstance(reference, list):
        results = [same_number(number, option) for option in reference]
        return any(results) or (None if None in results else False)
    expected = last_number(str(reference))
    if expected is None:
        return None
    return number == expected or as_share(number) == as_share(expected)


def as_share(number: Any) -> Any:
    """A percentage as a fraction of one, and anything else as it is."""
    return round(number / 100, 15) if isinstance(number, Percentage) else number
