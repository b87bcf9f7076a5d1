"""Compare values more loosely: with rounding, a tolerance, and units converted.

A `tolerance` of 0 asks for the same value, perhaps rounded. Above 0 it is the relative error that
a measurement may have, and looser roundings count too.
"""

import math
import re
from functools import partial

from autopyverifier.toolkit._equivalence import answer_differences
from autopyverifier.toolkit._expressions import exact_value
from autopyverifier.toolkit._finding import Differences, is_excused
from autopyverifier.toolkit._quantities import (
    Compare,
    close_values,
    compare_expressions,
    compare_quantities,
    split_unit,
    variables_in,
)

__all__ = ["close_answer", "same_answer"]

TRUTH_VALUES = {"true": "1", "false": "0"}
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


def same_answer(answer: str | None, expected: object) -> bool | None:
    """Whether the answer is equivalent to the expected one, or to any in a list of them.

    None if either holds something that is not understood, and they are not spelt alike.
    """
    return close_answer(answer, expected, tolerance=0)


def close_answer(answer: str | None, expected: object, tolerance: float = 0.01) -> bool | None:
    """As `same_answer`, but a decimal may be rounded, or off by this share of the expected value.

    Two whole numbers must still be equal. A scale word, as in "5.2 million", may be left out.
    """
    if answer is None:
        return None
    scale_words = {f"scale word in the {side}": tolerance > 0 for side in ("answer", "reference")}
    return is_excused(answer_differences(answer, expected, within(tolerance)), scale_words)


def within(tolerance: float) -> Compare:
    return partial(compare_measurements, tolerance)


def compare_measurements(tolerance: float, given: str, expected: str) -> Differences:
    """Bring the two to one unit or one kind of number, by a leniency that says how."""
    (ours, unit), (theirs, wanted) = split_unit(given), split_unit(expected)
    (kind, size), (wanted_kind, wanted_size) = unit_size(unit), unit_size(wanted)
    taken = set()
    if unit != wanted and kind == wanted_kind:
        given, expected, taken = f"({ours})*{size}/{wanted_size}", theirs, {"units converted"}
    elif (":" in given) != (":" in expected):
        given, expected = given.replace(":", "/"), expected.replace(":", "/")
        taken = {"ratio as a fraction"}
    elif {given, expected} & {*TRUTH_VALUES} and {given, expected} & {"0", "1", "0.0", "1.0"}:
        given, expected = TRUTH_VALUES.get(given, given), TRUTH_VALUES.get(expected, expected)
        taken = {"truth as a number"}
    return taken | compare_quantities(given, expected, partial(compare_rounded, tolerance))


def unit_size(unit: str) -> tuple[str, float]:
    """What a unit measures, and how large it is. An unknown one measures only itself."""
    for kind, sizes in UNITS.items():
        for names, size in sizes.items():
            if unit and re.fullmatch(names, unit):
                return kind, size
    return unit, 1


def compare_rounded(tolerance: float, given: str, expected: str) -> Differences:
    """Two unequal constants may be near enough."""
    differences = compare_expressions(given, expected)
    ours, theirs = exact_value(given), exact_value(expected)
    if not differences or None in (ours, theirs) or variables_in(f"{given} {expected}"):
        return differences
    if tolerance:
        # Two exact forms are equal or they are not.
        is_close = "." in given + expected and close_values(ours, theirs, tolerance)
        if is_close or is_rounding(given, expected, 1, 2) or is_rounding(expected, given, 0, 2):
            return {"within the tolerance"}
        if "." not in expected and is_rounding(expected, given, 0, 0):
            return {"whole number for a fraction"}
    elif "." not in expected and is_rounding(given, expected, places=3, digits=3):
        return {"answer rounded"}
    elif "." not in given and is_rounding(expected, given, places=2, digits=3):
        return {"reference rounded"}
    return differences


def is_rounding(decimal: str, exact: str, places: int, digits: int) -> bool:
    """Whether a decimal with at least so many places and significant digits is a value rounded."""
    written = re.fullmatch(r"-?\d*\.?(\d*)", decimal)
    significant = decimal.lstrip("-0.").replace(".", "")
    if not written or len(written[1]) < places or len(significant) < digits:
        return False
    error = abs(exact_value(f"({exact})-({decimal})") or math.inf) * 10 ** len(written[1])
    return bool(error < 0.5 or (error == 0.5 and digits))
