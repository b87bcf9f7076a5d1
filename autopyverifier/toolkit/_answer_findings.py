"""Compare a number, a choice or a label with its reference, and say what was read."""

import math
import re
from typing import Any

from autopyverifier.toolkit._choices import committed_label, committed_yes_no, same_choice
from autopyverifier.toolkit._finding import Finding, found
from autopyverifier.toolkit._numbers import committed_number, number_error
from autopyverifier.toolkit._plain import same_number
from autopyverifier.toolkit._references import accepted_answers

BRACKETED_AMOUNT = r"(?<![\\\w])\((?:\\?[$€£])?(\d[\d,.]{0,20}(?:\\?%| [a-z]{1,9})?)\)"
SCALE_WORD = r"(?<=\d) ?(?:thousand|[mb]illion|trillion|bn)\b"


def number_finding(number: float, expected: Any) -> Finding | None:
    is_same = same_number(number, expected)
    return None if is_same is None else found(is_same, shown_number(number), expected)


def shown_number(number: float) -> float | str:
    return "no one number" if math.isnan(number) else number


def equals_number(number: float, expected: Any) -> Finding | None:
    gap = number_gap(number, expected)
    return None if gap is None else found(gap < 1e-12, shown_number(number), expected)


def number_gap(number: float, expected: Any) -> Finding | None:
    """None for a reference that is more than a number, as a root is."""
    if None in map(committed_number, accepted_answers(expected)):
        return None
    return found(number_error(number, expected), shown_number(number), expected)


def amount_gap(reply: str, query: str, expected: Any) -> Finding | None:
    """As in accounts: "(340)" is -340, and a table of millions gives "$1.2 million" as 1.2."""
    signed = re.sub(BRACKETED_AMOUNT, r"-\1", reply[-2000:])
    numbers = [committed_number(text, query) for text in (signed, re.sub(SCALE_WORD, "", signed))]
    gaps = [number_gap(number, expected) for number in numbers if number is not None]
    return min((gap for gap in gaps if gap is not None), default=None)


def choice_finding(choice: str, expected: Any, query: str) -> Finding:
    return found(same_choice(choice, expected, query), choice, expected)


def is_option_number(choice: str, expected: Any, first: int) -> Finding:
    """Whether the letter chosen is the expected option, where option A has the number `first`."""
    numbers = [str(first + ord(letter) - ord("A")) for letter in choice]
    return found(numbers == [str(expected)], ", ".join(numbers), expected)


def same_verdict(verdict: str, expected: Any) -> Finding:
    return found(verdict == (committed_yes_no(str(expected)) or None), verdict, expected)


def gives_label(reply: str, expected: Any, labels: list[str]) -> Finding | None:
    label = committed_label(reply, [*labels, str(expected)])
    return None if label is None else found(label == str(expected), label, expected)
