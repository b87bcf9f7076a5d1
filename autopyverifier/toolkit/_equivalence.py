"""Decide whether two written answers mean the same."""

import math
import re
from functools import lru_cache
from typing import Any

from autopyverifier.toolkit._expressions import evaluate_maths

__all__ = ["operation_count", "same_answer"]

# Applied in order, these leave one spelling of each piece of notation.
NOTATION: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\{,\}|,\s?\\!\s?|(?<=\d)\\,(?=\d{3})|\\(?:left|right|displaystyle)(?![a-z])", ""),
        (r"\\\\", " @ "),
        (r"\\?[$€£]|\\[()\[\],;:! ]|\\q?quad|~", " "),
        (r"\\(?:text[a-z]*|math[a-z]+|mbox|operatorname) ?\{([^{}]*)\}", r" \1 "),
        (r"(?<![\d,.(\[])\d{1,3}(?:,\d{3})+(?!,?\d)", lambda number: number[0].replace(",", "")),
        (r"\^ ?\{? ?\\circ(?: ?\})?|\\degree|\bdegrees?\b", "°"),
        (r"\\%|\bpercent\b", "%"),
        (r"\\cdot(?!s)|\\times|[×·]", "*"),
        (r"\\div|÷", "/"),
        (r"\*\*", "^"),
        (r"[−–]", "-"),
        (r"π", r"\\pi "),
        (r"√", r"\\sqrt "),
        (r"²", "^2"),
        (r"∞|\binf(?:inity)?\b", r"\\infty "),
        (r"\\le(?:q|qslant)?(?![a-z])|<=", "≤"),
        (r"\\ge(?:q|qslant)?(?![a-z])|>=", "≥"),
        (r"\\approx|≈", "="),
        (r"\\pm", "±"),
        (r"\\neq?(?![a-z])|!=", "≠"),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\frac ?(\d) ?(\d|(?=\{))", r"\\frac{\1}\2 "),
        (r"(?<![\w^.])(\d+) ?(\\frac\{\d+\}(?:\{\d+\}|\d)| \d+/\d+)", r"(\1+\2)"),
        (r"(?<=\d) *([mb])illion", lambda word: "*10^6" if word[1] == "m" else "*10^9"),
        (r"\bfor (?:all|any|some|[a-z] ?\\in).*|\b[a-z] ?(?:\\in\b|∈)", ""),
        (r"\b(?:and|or)\b|\\cup|∪|;|(?<=[\w}])\n(?=\d)", ","),
    ]
]
TRAILING_UNIT = re.compile(
    r"(.*?[\d})]|.*?\\pi) *(%|°|(?<=\d)_\{?\d+\}?|(?<= )(?!pi|sin|cos|tan|log|ln)"
    r"(?:[A-Za-z]{3}|(?<=  )[A-Za-z]|(?:[cmk]?[mgl]|s|ft|in|lb|oz|sq|hr)(?=[/^]|$| \w\w))"
    r"[A-Za-z ./]*(?:\^\{?\d\}?)?) *"
)
# Each unit's pattern, what it measures, and its size.
UNIT_SIZES = [
    (r"mm|millimet(er|re)s?", "length", 0.001),
    (r"cm|centimet(er|re)s?", "length", 0.01),
    (r"m|met(er|re)s?", "length", 1),
    (r"km|kilomet(er|re)s?", "length", 1000),
    (r"in|inch(es)?", "length", 0.0254),
    (r"ft|foot|feet", "length", 0.3048),
    (r"mi|miles?", "length", 1609.344),
    (r"g|grams?", "mass", 1),
    (r"kg|kilograms?", "mass", 1000),
    (r"s|sec(ond)?s?", "time", 1),
    (r"min(ute)?s?", "time", 60),
    (r"h|hrs?|hours?", "time", 3600),
    (r"days?", "time", 86400),
]


def same_answer(answer: str | None, expected: object) -> bool:
    """Whether the answer is equivalent to the expected one, or to any in a list of them.

    Lists and sets match in any order; tuples, intervals and matrices place by place.
    """
    if isinstance(expected, list):
        return any(same_answer(answer, str(option)) for option in expected)
    if not answer or expected is None or max(len(answer), len(str(expected))) > 1000:
        return False
    if expected in (answer, answer.replace(", ", ",")):
        return True
    if answer.isdigit() and str(expected).isdigit():
        return answer.lstrip("0") == str(expected).lstrip("0")
    return same_items(split_items(plain_maths(answer)), split_items(plain_maths(str(expected))))


def operation_count(formula: str) -> int:
    """How much is left to work out: 0 in "-391 km/h", 1 in "17*23". 0.5 counts as 1/2 does."""
    text = " ".join(plain_maths(formula[:1000].replace("illion", "")).split())
    operator = r"(?<=[\w)}|]) ?[-+*/] ?(?=[-\d(|\\]|[a-z]\b(?<!/[hs]))|[\d)}] ?[!^]"
    function = r"\\(?!pi|infty)[a-z]+|[\w)]\(|\.0*[1-9]"
    return len(re.findall(f"{operator}|{function}", text))


@lru_cache(maxsize=256)
def plain_maths(text: str) -> str:
    """The answer without its typesetting. A matrix becomes a tuple of rows."""
    if text.strip(" -").isdecimal():
        return text
    for pattern, replacement in NOTATION:
        if pattern.search(text):  # Quicker than a `sub` that finds nothing.
            text = pattern.sub(replacement, text)
    if matrix := re.fullmatch(r"(?s)(?:.*=)?\W*\\begin\{\w+\}(?:\{[lcr]+\})?(.*)\\end\D*", text):
        rows = [row.replace("&", ",") for row in matrix[1].split("@") if row.strip()]
        return "(" + ",".join(f"({row})" if "," in row else row for row in rows) + ")"
    return text.replace("[", "(").replace("]", ")") if text.startswith("[[") else text


def split_items(text: str) -> list[str]:
    """The items between the commas that no bracket encloses. A lone set gives its members."""
    items, depth, start = [], 0, 0
    for mark in re.finditer(r"[(\[{}\]),]|$" if "," in text else "$", text):
        depth += (mark[0] in ("(", "[", "{")) - (mark[0] in (")", "]", "}"))
        if not mark[0] or (mark[0] == "," and depth == 0):
            item, start = text[start : mark.start()].strip().rstrip(". "), mark.end()
            both_signs = "±" in item and "," not in item
            items += [item.replace("±", sign) for sign in "+-"] if both_signs else [item]
    items = [item for item in items if item]
    members = re.fullmatch(r"\\?\{([^{]*|.*(?=\\))\\?\}", items[0]) if len(items) == 1 else None
    return split_items(members[1].rstrip("\\")) if members and members[1] else items


def same_items(given: list[str], expected: list[str], depth: int = 0) -> bool:
    """Whether two lists have the same members. Against a tuple, a bare list keeps its order."""
    if not given or not expected or max(len(given), len(expected)) > 50 or depth > 3:
        return False
    if len(given) == len(expected) == 1:
        return same_item(given[0], expected[0], depth)
    for bare, other in ((given, expected), (expected, given)):
        if len(other) == 1 and same_item(f"({','.join(bare)})", other[0], depth):
            return True
    if not all(a in expected or any(same_item(a, b, depth) for b in expected) for a in given):
        return False
    return all(b in given or any(same_item(a, b, depth) for a in given) for b in expected)


def same_item(given: str, expected: str, depth: int) -> bool:
    """Compare two equations, tuples, intervals, sets, words or quantities."""
    if re.sub(r"\s(?!\d)|(?<!\d)\s", "", given) == "".join(expected.split()):
        return True
    left, right = (re.split(r"=(?![^(]*\))", item) for item in (given, expected))
    if len(left) > 1 and len(right) > 1:
        return same_equation(f"{left[0]}-({left[-1]})", f"{right[0]}-({right[-1]})")
    if len(right) > 1 and not re.fullmatch(r"[\\\w{} ]*(\([\w, ]*\))? *", right[0]):
        return False  # An equation is expected, and not just the value of a name.
    given, expected = as_interval(left[-1].strip()), as_interval(right[-1].strip())
    if "," in given and "," in expected and given[0] == expected[0] and depth < 3:
        if given[0] in "\\{":
            return same_items(split_items(given), split_items(expected), depth + 1)
        ours, theirs = split_items(given[1:-1]), split_items(expected[1:-1])
        alike = given[0] in "([" and given[-1] == expected[-1] and len(ours) == len(theirs)
        return alike and all(same_item(a, b, depth + 1) for a, b in zip(ours, theirs, strict=True))
    if re.fullmatch(r"[A-Za-z ]{3,}|no|No", given) and not re.search(r"[\d\\*]", expected):
        verdicts = {"true": "yes", "false": "no"}
        given, expected = given.lower(), expected.lower()
        return verdicts.get(given, given).split() == verdicts.get(expected, expected).split()
    return same_quantity(given, expected)


def as_interval(text: str) -> str:
    """Write an inequality in one variable, such as "1 < x ≤ 2", as an interval."""
    parts = [part.strip() for part in re.split(r"([<≤>≥])", text)]
    if ">" in parts or "≥" in parts:
        parts = [{">": "<", "≥": "≤"}.get(part, part) for part in reversed(parts)]
    if len(parts) == 3:
        below = len(parts[0]) == 1 and parts[0].isalpha()
        parts = ["-\\infty", "<", *parts] if below else [*parts, "<", "\\infty"]
    if len(parts) != 5 or not re.fullmatch(r"\\?[A-Za-z]+", parts[2]):
        return text
    opening, closing = "(" if parts[1] == "<" else "[", ")" if parts[3] == "<" else "]"
    return f"{opening}{parts[0]},{parts[4]}{closing}"


def same_equation(given: str, expected: str) -> bool:
    """Whether two expressions that equal zero are multiples of one another."""
    scaled = f"({given})/({expected})"
    first, *others = (evaluate_maths(scaled, sample) for sample in (0.037, 0.61, 1.3))
    has_variable = evaluate_maths(given, 0.037) != evaluate_maths(given, 0.61)
    return has_variable and bool(first) and all(close_values(first, other) for other in others)


def same_quantity(given: str, expected: str) -> bool:
    """Compare two expressions. A unit may be left out, and known units are converted."""
    if "," in given + expected:
        return False
    if same_expression(given, expected):
        return True
    (given, unit), (expected, wanted) = split_unit(given), split_unit(expected)
    ours, theirs = unit_size(unit), unit_size(wanted)
    if ours and theirs:
        scaled = f"({given})*{ours[1] / theirs[1]}"
        return ours[0] == theirs[0] and same_expression(scaled, expected)
    if (unit == "%") != (wanted == "%"):
        share, percentage = (expected, given) if unit == "%" else (given, expected)
        if same_expression(share, f"({percentage})/100"):
            return True
    return bool(unit or wanted) and same_expression(given, expected)


def split_unit(text: str) -> tuple[str, str]:
    """A quantity's value, and the unit or noun after it."""
    alters = r"\b(?:is|not|than|hundred|thousand|factorial)\b|\d (?:squared|cubed)"
    match = None if re.search(alters, text) else TRAILING_UNIT.fullmatch(text)
    return (match[1], match[2].strip()) if match else (text, "")


def unit_size(unit: str) -> tuple[str, float] | None:
    """What a common unit measures, and how large it is."""
    known = ((kind, size) for names, kind, size in UNIT_SIZES if unit and re.fullmatch(names, unit))
    return next(known, None)


def same_expression(given: str, expected: str) -> bool:
    """Whether two expressions agree wherever both are defined, at a few sample points."""
    constant = not re.search(r"[^\W\d]", re.sub(r"frac|sqrt|pi", "", given + expected))
    agreed = False
    for sample in (1,) if constant else (0.037, 0.61, 1, 3, -0.43):
        theirs = evaluate_maths(expected, sample)
        ours = None if theirs is None else evaluate_maths(given, sample)
        if ours is None or theirs is None or (sample < 0 and complex in (type(ours), type(theirs))):
            continue
        if not close_values(ours, theirs):
            return rounds_to(expected, given) or rounds_to(given, expected)
        agreed = True
    return agreed


def rounds_to(exact: str, decimal: str) -> bool:
    """Whether a decimal of three or more places, such as 0.333, is the exact value rounded."""
    places = re.fullmatch(r"-?(?=[0.]*[1-9][\d.]{2})\d*\.(\d{3,15})", decimal)
    value = evaluate_maths(exact) if places and "." not in exact else None
    if not places or not isinstance(value, float):
        return False
    return round(value, len(places[1])) == float(decimal)


def close_values(first: Any, second: Any) -> bool:
    """Whole numbers must be equal; others may differ by rounding error."""
    if first is None or second is None:
        return False
    if first == second or (isinstance(first, int) and isinstance(second, int)):
        return bool(first == second)
    try:
        return bool(abs(first - second) <= 1e-10 * abs(second) < math.inf)
    except OverflowError:
        return False
