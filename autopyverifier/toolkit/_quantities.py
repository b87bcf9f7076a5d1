"""Compare two single values: expressions, with their units, percentages and rounding.

A `tolerance` of 0 asks for the same value. Above 0 it is the relative error that a measurement may
have, and looser roundings count too.
"""

import math
import re
from typing import Any

from autopyverifier.toolkit._expressions import evaluate_maths

TRAILING_UNIT = re.compile(
    r"""(.*?(?:[\d})]|\\pi)) \ *
    ( % | °\ *[CF]? | (?<=\d)_\{?\d+\}? | [\u3040-\ud7ff]+       # A sign, a base, a counter word.
    | (?<=\ ) (?!pi|sin|cos|tan|log|ln|exp)
      (?: [^\W\d_]{3} | (?<=\ \ )[A-Za-z]                          # A word, or a letter as text.
        | (?:[cmkn]?[mgl]|s|ft|in|lb|oz|sq|hr|mi|[mk]?[JNVW]|eV|Hz|Pa|m[LsA])(?=[/^]|$|\ \w\w) )
      (?:[^\W\d_]|[\ ./])* (?:\^\{?-?\d\}?)? ) \ *""",
    re.X,
)
# Words after a number that are no unit, since they change or deny it.
ALTERS_VALUE = re.compile(r"\b(?:is|not|than|hundred|dozen|factorial)\b|\d (?:squared|cubed)|不")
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
    "speed": {"m/s": 1, "km/h|kph": 1 / 3.6, "mph": 0.44704},
    "energy": {"J|joules?": 1, "kJ|kilojoules?": 1000},
    "power": {"W|watts?": 1, "kW|kilowatts?": 1000},
    "pressure": {"Pa|pascals?": 1, "kPa": 1000, "MPa": 1e6},
    "frequency": {"Hz|hertz": 1, "kHz": 1000, "MHz": 1e6},
    "money": {"cents?": 0.01, "dollars?|USD": 1},
}


def same_quantity(given: str, expected: str, tolerance: float) -> bool:
    """Compare two expressions. A unit may be left out, and known units are converted."""
    if "," in given + expected:
        return False
    if (":" in given) != (":" in expected):  # A ratio against a fraction.
        given, expected = given.replace(":", "/"), expected.replace(":", "/")
    given, unit = split_unit(given)
    expected, wanted = split_unit(expected)
    ours, theirs = unit_size(unit), unit_size(wanted)
    if ours and theirs and ours != theirs:
        converted = f"({given})*{ours[1] / theirs[1]}"
        return ours[0] == theirs[0] and same_expression(converted, expected, tolerance)
    if same_expression(given, expected, tolerance):
        return True
    if unit == "%" and not wanted:
        return same_expression(f"({given})/100", expected, tolerance)
    if wanted == "%" and not unit:
        return same_expression(f"({given})*100", expected, tolerance)
    # A "unit" may have been part of the expression: an angle, or variables side by side.
    if not unit and not wanted:
        return False
    return same_expression(f"{given} {unit}", f"{expected} {wanted}", 0)


def split_unit(text: str) -> tuple[str, str]:
    """A quantity's value, and the unit or noun after it."""
    match = TRAILING_UNIT.fullmatch(text)
    if not match or ALTERS_VALUE.search(text):
        return text, ""
    return match[1], match[2].strip()


def unit_size(unit: str) -> tuple[str, float] | None:
    """What a common unit measures, and how large it is."""
    if not unit:
        return None
    for kind, sizes in UNITS.items():
        for names, size in sizes.items():
            if re.fullmatch(names, unit):
                return kind, size
    return None


def same_expression(given: str, expected: str, tolerance: float) -> bool:
    """Whether two expressions agree wherever both are defined, at a few sample points."""
    letters = re.sub(r"frac|sqrt|pi|ln|log|\de[-+]?\d", "", given + expected)
    is_constant = not re.search(r"[^\W\de]", letters)
    agreed = False
    for sample in (1,) if is_constant else (0.037, 0.61, 1, 3, -0.43):
        theirs = evaluate_maths(expected, sample)
        ours = None if theirs is None else evaluate_maths(given, sample)
        if ours is None or theirs is None or (sample < 0 and complex in (type(ours), type(theirs))):
            continue
        if not close_values(ours, theirs):
            return is_constant and is_approximation(given, expected, tolerance)
        agreed = True
    return agreed


def is_approximation(given: str, expected: str, tolerance: float) -> bool:
    """Whether one of two unequal constants is the other rounded, or near enough to it."""
    if not tolerance and "." not in given + expected:
        return False
    ours, theirs = evaluate_maths(given, 1), evaluate_maths(expected, 1)
    if isinstance(ours, int) and isinstance(theirs, int):
        return False
    if not tolerance:
        if "." not in expected:
            return is_rounding(given, theirs, places=3, digits=3)
        return "." not in given and is_rounding(expected, ours, places=2, digits=3)
    if is_rounding(given, theirs, places=1, digits=2):
        return True
    if is_rounding(expected, ours, places=0, digits=2):
        return True
    if "." not in given + expected:  # Two exact forms are equal or they are not.
        return False
    return close_values(ours, theirs, tolerance)


def is_rounding(decimal: str, exact: Any, places: int, digits: int) -> bool:
    """Whether a decimal with at least so many places and significant digits is a value rounded."""
    written = re.fullmatch(r"-?(\d{0,15})(?:\.(\d{1,15}))?", decimal.strip())
    if not written or not isinstance(exact, float):
        return False
    whole, decimals = written[1], written[2] or ""
    significant = (whole + decimals).lstrip("0")
    if len(decimals) < places or len(significant) < digits:
        return False
    half_a_step: float = 0.5000001 / 10 ** len(decimals)
    return abs(exact - float(decimal)) <= half_a_step


def close_values(first: Any, second: Any, tolerance: float = 1e-10) -> bool:
    """Whole numbers must be equal; others may differ by this share, a rounding error by default."""
    if first is None or second is None:
        return False
    if first == second or (isinstance(first, int) and isinstance(second, int)):
        return bool(first == second)
    try:
        return bool(abs(first - second) <= tolerance * abs(second) < math.inf)
    except OverflowError:
        return False
