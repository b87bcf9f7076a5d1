"""A family of checks in a package of its own. Once it is installed, `learn` tries them.

pip install ./examples/check_family
"""

import re
from collections.abc import Iterator

from autopyverifier.checks import REPLY, Blueprint, Survey, call, required, share

ISBN = re.compile(r"\b97[89](?:-?\d){10}\b")


def last_isbn(reply: str) -> str | None:
    found = ISBN.findall(reply)
    return found[-1].replace("-", "") if found else None


def has_right_check_digit(isbn: str) -> bool:
    digits = [int(digit) for digit in isbn]
    return (sum(digits[::2]) + 3 * sum(digits[1::2])) % 10 == 0


def family(survey: Survey) -> Iterator[Blueprint]:
    """One check, if replies often hold an ISBN."""
    isbn = required(call(last_isbn, REPLY), "isbn")
    if share(survey.values(isbn)) >= 0.2:
        is_valid = call(has_right_check_digit, isbn)
        yield Blueprint("isbn_is_valid", "The ISBN has the right check digit.", is_valid)
