"""The differences between two single values: expressions, and the units after them."""

import re
from collections.abc import Callable
from typing import Any

from autopyverifier.toolkit._expressions import MATHS_TOKEN, VARIABLE, exact_value
from autopyverifier.toolkit._finding import DIFFERENT, UNREAD, Differences

Compare = Callable[[str, str], Differences]

QUANTITY = re.compile(
    r"""(.*?(?:[\d})]|\\pi)) \ *
    ( [%€£¥₹] | °\ *[CF]? | (?<=\d)_\{?\d+\}? | [\u3040-\ud7ff]+   # A sign, a base, a counter word.
    | (?<=\ ) (?!pi|sin|cos|tan|log|ln|exp)
      (?!.*\b(?:is|not|than|hundred|dozen|factorial)\b|(?:squared|cubed)$)  # These alter a value.
      (?: [^\W\d_]{3} | (?<=\ \ )[A-Za-z]                          # A word, or a letter as text.
        | (?:[cmkn]?[mgl]|s|ft|in|lb|oz|sq|hr|mi|[mk]?[JNVW]|eV|Hz|Pa|m[LsA])(?=[/^]|$|\ \w\w) )
      (?:[^\W\d_]|[\ ./])* (?:\^\{?-?\d\}?)? )""",
    re.X,
)

# Letters that may be a short word, a function, a unit or a constant of integration.
ODD_LETTERS = re.compile(
    r"(?m)(?<![\\A-Za-z])[A-Za-z](?:[A-Z(]|[a-z]\b)|^-?[\d. ]+[A-Za-z][^-+\n]*$|[Cj]$"
)
# What people read in more than one way: "log 100", "1/2x", "e^2x", "sqrt 2x" and "1.000".
AMBIGUOUS = re.compile(r"log(?! ?_)|(?:/|\^|(?<!\\)sqrt ?)\d+(?:[a-z]|\\pi)|\.\d\d0\b")


def compare_expressions(given: str, expected: str) -> Differences:
    """They must agree wherever both are defined, at a few sample points.

    Two that differ may yet be the same: by rounding, by other names for their variables, or if
    some letters are no variables.
    """
    letters, wanted = variables_in(given), variables_in(expected)
    differences = {UNREAD}
    for sample in (0.037, 0.61, 1, 3, -0.43) if letters or wanted else (1,):
        ours, theirs = exact_value(given, sample), exact_value(expected, sample)
        if ours is None or theirs is None or (sample < 0 and complex in (type(ours), type(theirs))):
            continue
        if not close_values(ours, theirs):
            both = f"{given}\n{expected}"
            if letters == wanted:
                is_open = both.count(".") == 1 and close_values(ours, theirs, 0.005)
            else:
                is_open = len(letters) == len(wanted) or bool(ODD_LETTERS.search(both))
            return {UNREAD if is_open or AMBIGUOUS.search(both) else DIFFERENT}
        differences = set()
    # Capitals may be matrices or points, whose order counts.
    ours, theirs = (
        set(re.findall("[A-Z]{2,}", re.sub("[^-+A-Z]", "", text))) for text in (given, expected)
    )
    return differences | {f"product {capitals}" for capitals in ours ^ theirs}


def variables_in(text: str) -> set[str]:
    return set(filter(VARIABLE.fullmatch, MATHS_TOKEN.findall(text)))


def compare_quantities(
    given: str, expected: str, compare: Compare = compare_expressions
) -> Differences:
    """Each word of a unit that only one side has is a leniency of its own."""
    (ours, unit), (theirs, wanted) = split_unit(given), split_unit(expected)
    differences = compare(ours, theirs)
    if unit == wanted:
        return differences
    if unit and wanted:
        return {UNREAD}
    unit += wanted
    if DIFFERENT not in differences:
        differences.add("no unit on one side")
    elif unit in "%°":
        differences = compare(given, expected)
        return differences if DIFFERENT in differences else differences | {f"{unit} worked out"}
    return differences | unit_words(unit)


def unit_words(text: str) -> set[str]:
    return {f"unit {word}" for word in re.findall(r"\w+|[%€£¥₹°]", text)}


def split_unit(text: str) -> tuple[str, str]:
    """A quantity's value, and the unit or noun after it."""
    match = QUANTITY.fullmatch(text)
    return (match[1], re.sub(r"[{}]| (?!\w)", "", match[2])) if match else (text, "")


def close_values(first: Any, second: Any, tolerance: float = 0) -> bool:
    """Whether they differ by at most this share, or by a float's rounding error."""
    try:
        if isinstance(first - second, (float, complex)):
            tolerance += 1e-12
        return bool(first == second or (tolerance and abs(first / second - 1) <= tolerance))
    except (ArithmeticError, TypeError):
        return False
