"""The differences between two single values: expressions, with their units and rounding.

A `tolerance` of 0 asks for the same value. Above 0 it is the relative error that a measurement may
have, and looser roundings count too.
"""

import math
import re
from fractions import Fraction
from typing import Any

from autopyverifier.toolkit._expressions import VARIABLE, exact_value, maths_tokens
from autopyverifier.toolkit._finding import DIFFERENT, UNREAD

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
UNIT_PART = re.compile(r"\w+|[%€£¥₹°]")
# What each unit measures, and its size.
UNITS: dict[str, dict[str, float]] = {
    "length": {
        "nm|nanomet(er|re)s?": 1e-9,
        "mm|millimet(er|re)s?": 0.001,
        "cm|centimet(er|re)s?": 0.01,
        "m|met(er|re)s?": 1,
        "km|kilomet(er|re)s?": 1000,
        "in|inch(es)?": 0.0254,
        "ft|foot|feet": 0.3048,
        "yards?": 0.9144,
        "mi|miles?": 1609.344,
    },
    "mass": {"mg|milligrams?": 0.001, "g|grams?": 1, "kg|kilograms?": 1000, "tonnes?": 1e6},
    "volume": {"m[lL]|millilit(er|re)s?": 0.001, "[lL]|lit(er|re)s?": 1},
    "time": {
        "ms|milliseconds?": 0.001,
        "s|sec(ond)?s?": 1,
        "min(ute)?s?": 60,
        "h|hrs?|hours?": 3600,
        "days?": 86400,
        "weeks?": 604800,
    },
    "speed": {"m/s": 3.6, "km/h|kph": 1, "mph": 1.609344},
    "energy": {"J|joules?": 1, "kJ|kilojoules?": 1000},
    "power": {"W|watts?": 1, "kW|kilowatts?": 1000},
    "pressure": {"Pa|pascals?": 1, "kPa": 1000, "MPa": 1e6},
    "frequency": {"Hz|hertz": 1, "kHz": 1000, "MHz": 1e6},
    "money": {"cents?": 0.01, "dollars?|USD": 1},
}


def compare_quantities(given: str, expected: str, tolerance: float) -> set[str]:
    """Known units are converted. Each word of a unit on one side only is a leniency of its own."""
    if (":" in given) != (":" in expected):
        fractions = given.replace(":", "/"), expected.replace(":", "/")
        return compare_expressions(*fractions, tolerance) | {"ratio as a fraction"}
    (ours, unit), (theirs, wanted) = split_unit(given), split_unit(expected)
    if unit == wanted:
        return compare_expressions(ours, theirs, tolerance)
    if unit and wanted:
        (kind, size), (wanted_kind, wanted_size) = unit_size(unit), unit_size(wanted)
        if kind != wanted_kind:
            return {UNREAD}
        converted = f"({ours})*{size}/{wanted_size}"
        return compare_expressions(converted, theirs, tolerance) | {"units converted"}
    differences = compare_expressions(ours, theirs, tolerance)
    if DIFFERENT in differences and unit + wanted in ("%", "°"):
        scaled = given.replace("%", "/100"), expected.replace("%", "/100")
        differences = compare_expressions(*scaled, tolerance)
        return (
            differences
            if DIFFERENT in differences
            else {f"{unit}{wanted} worked out", *differences}
        )
    if DIFFERENT not in differences:
        differences.add("no unit on one side")
    return differences | unit_words(unit + wanted)


def unit_words(text: str) -> set[str]:
    return {f"unit {word}" for word in UNIT_PART.findall(text)}


def split_unit(text: str) -> tuple[str, str]:
    """A quantity's value, and the unit or noun after it."""
    match = QUANTITY.fullmatch(text)
    return (match[1], re.sub(r"[{}]| (?!\w)", "", match[2])) if match else (text, "")


def unit_size(unit: str) -> tuple[str, float]:
    """What a unit measures, and how large it is. An unknown one measures only itself."""
    for kind, sizes in UNITS.items():
        for names, size in sizes.items():
            if re.fullmatch(names, unit):
                return kind, size
    return unit, 1


def compare_expressions(given: str, expected: str, tolerance: float) -> set[str]:
    """They must agree wherever both are defined, at a few sample points.

    Letters on one side only may be a unit, a word or a function, so they settle no difference.
    """
    letters, wanted = (set(filter(VARIABLE.fullmatch, maths_tokens(t))) for t in (given, expected))
    differences = {UNREAD}
    for sample in (0.037, 0.61, 1, 3, -0.43) if letters or wanted else (1,):
        ours, theirs = exact_value(given, sample), exact_value(expected, sample)
        if ours is None or theirs is None or (sample < 0 and complex in (type(ours), type(theirs))):
            continue
        if not close_values(ours, theirs):
            if letters != wanted:
                return {UNREAD}
            return {DIFFERENT if letters else rounding_between(given, expected, tolerance)}
        differences = set()
    return differences


def rounding_between(given: str, expected: str, tolerance: float) -> str:
    """The leniency that two unequal constants need, or `DIFFERENT`."""
    if not tolerance:
        if "." not in expected and is_rounding(given, expected, places=3, digits=3):
            return "answer rounded"
        is_rounded = "." not in given and is_rounding(expected, given, places=2, digits=3)
        return "reference rounded" if is_rounded else DIFFERENT
    if is_rounding(given, expected, 1, 2) or is_rounding(expected, given, 0, 2):
        return "within the tolerance"
    # Two exact forms are equal or they are not.
    if "." in given + expected and close_values(
        exact_value(given), exact_value(expected), tolerance
    ):
        return "within the tolerance"
    is_rounded = "." not in expected and is_rounding(expected, given, 0, 0)
    return "whole number for a fraction" if is_rounded else DIFFERENT


def is_rounding(decimal: str, exact: str, places: int, digits: int) -> bool:
    """Whether a decimal with at least so many places and significant digits is a value rounded."""
    written = re.fullmatch(r"-?(\d*)\.?(\d*)", decimal)
    if (
        not written
        or len(written[2]) < places
        or len((written[1] + written[2]).lstrip("0")) < digits
    ):
        return False
    error = f"({exact})-({decimal})"
    return bool(abs(exact_value(error) or math.inf) * 10 ** len(written[2]) <= 0.5)


def close_values(first: Any, second: Any, tolerance: float = 0) -> bool:
    """Whether they differ by at most this share, or by a float's rounding error."""
    if not (isinstance(first, Fraction) and isinstance(second, Fraction)):
        tolerance += 1e-12
    try:
        return bool(first == second or abs(first / second - 1) <= tolerance)
    except (ArithmeticError, TypeError):
        return False
