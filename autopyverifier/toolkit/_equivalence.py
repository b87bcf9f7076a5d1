"""Decide whether two written answers mean the same."""

import re

from autopyverifier.toolkit._answers import values_in
from autopyverifier.toolkit._expressions import evaluate_maths
from autopyverifier.toolkit._notation import as_interval, plain_maths, split_items
from autopyverifier.toolkit._quantities import close_values, same_quantity, split_unit
from autopyverifier.toolkit._references import accepted_answers
from autopyverifier.toolkit._text import SMALL_NUMBERS

__all__ = ["close_answer", "same_answer"]

DECIMAL_COMMA = re.compile(r"\s*(-?\d+),(\d+)\b([^\d,]*)")
OPTION_LABEL = re.compile(r"\s*\(?([A-Ja-j])\)")
# "x", "a_{1}", "f(x)", "(x, y)" or "Minimum", as the left side of an equation.
NAME = re.compile(r"[\\\w{} ]*(\([\w, ()]*\))? *")
VERDICT_FOR = {"true": "yes", "false": "no"}


def same_answer(answer: str | None, expected: object) -> bool:
    """Whether the answer is equivalent to the expected one, or to any in a list of them.

    Lists and sets match in any order; tuples, intervals and matrices place by place.
    """
    return close_answer(answer, expected, tolerance=0)


def close_answer(answer: str | None, expected: object, tolerance: float = 0.01) -> bool:
    """As `same_answer`, but a decimal may be rounded, or off by this share of the expected value.

    Two whole numbers must still be equal. A scale word, as in "5.2 million", may be left out.
    """
    if not answer or len(answer) > 1000:
        return False
    options = [option for option in accepted_answers(expected) if len(option) <= 1000]
    return any(same_text(answer, option, tolerance) for option in options)


def same_text(answer: str, expected: str, tolerance: float) -> bool:
    """Compare an answer with one accepted answer, in each way that they may be read."""
    bare = expected.strip("$ ")
    if answer == expected or bare in (answer, answer.replace(", ", ",")):
        return True
    if answer.isdecimal() and bare.isdecimal():
        return int(answer) == int(bare)
    if option := OPTION_LABEL.fullmatch(expected):
        labels = re.findall(r"(?<!\w)\(?([A-Ja-j])\)", answer)
        if labels:
            return {label.lower() for label in labels} == {option[1].lower()}
    for given, wanted in readings(answer, expected, tolerance):
        if same_items(split_items(given), split_items(wanted), tolerance):
            return True
    return False


def readings(answer: str, expected: str, tolerance: float) -> list[tuple[str, str]]:
    """The two answers as plain maths, and again for each thing about them that is ambiguous."""
    given, wanted = plain_maths(answer), plain_maths(expected)
    pairs = [(given, wanted)]
    if "," not in wanted and DECIMAL_COMMA.fullmatch(given) and "," in answer:
        pairs.append((given.replace(",", "."), wanted))
    if "," not in given and DECIMAL_COMMA.fullmatch(wanted) and "$" not in expected:
        pairs.append((given, wanted.replace(",", ".")))
    if re.search(r"[a-z]{3} (?:is|are) ", expected) and "\\text" not in expected:
        pairs.append((given, plain_maths(values_in(expected))))
    if tolerance and ("illion" in answer) != ("illion" in expected):
        unscaled = [re.sub(r"(?:m|b|tr)illion", "", text) for text in (answer, expected)]
        pairs.append((plain_maths(unscaled[0]), plain_maths(unscaled[1])))
    return pairs


def same_items(given: list[str], expected: list[str], tolerance: float, depth: int = 0) -> bool:
    """Whether two lists have the same members. Against a tuple, a bare list keeps its order."""
    if not given or not expected or max(len(given), len(expected)) > 50 or depth > 3:
        return False

    def same(ours: str, theirs: str) -> bool:
        return ours == theirs or same_item(ours, theirs, tolerance, depth)

    if len(given) == len(expected) == 1:
        return same(given[0], expected[0])
    if len(expected) == 1 and same(as_tuple(given), expected[0]):
        return True
    if len(given) == 1 and same(given[0], as_tuple(expected)):
        return True
    ours, theirs = by_name(given), by_name(expected)
    if len(ours) == len(given) == len(expected) and ours.keys() == theirs.keys():
        return all(same(ours[name], theirs[name]) for name in ours)
    # Near guesses around one value are rivals, though each is within the tolerance.
    if tolerance and len(given) > 2 * len(expected):
        return same_items(given, expected, 0, depth)
    if not all(item in expected or any(same(item, e) for e in expected) for item in given):
        return False
    return all(item in given or any(same(g, item) for g in given) for item in expected)


def by_name(items: list[str]) -> dict[str, str]:
    """The items that say what they are, as "x = 5" and "5 goats" do, by that name."""
    named = {}
    for item in items:
        name = item.partition("=")[0] if "=" in item else split_unit(item)[1]
        if name:
            named[name.strip().lower()] = item
    return named


def as_tuple(items: list[str]) -> str:
    """A bare list as a tuple. Values of the coordinates x, y and z go in that order."""
    named = by_name(items)
    if len(named) == len(items) and named.keys() <= set("xyz"):
        items = [named[name] for name in sorted(named)]
    return f"({','.join(items)})"


def same_item(given: str, expected: str, tolerance: float, depth: int) -> bool:
    """Compare two items, either of which may be an equation or give a name to its value."""
    if re.sub(r"\s(?!\d)|(?<!\d)\s", "", given) == "".join(expected.split()):
        return True
    left, right = equation_sides(given), equation_sides(expected)
    if len(right) > 1 and not is_constant(right[0]):
        if len(left) > 1 and not is_constant(left[0]):
            return same_equation(left, right, tolerance, depth)
        if not NAME.fullmatch(right[0]):
            return False  # An equation is expected, and not just the value of a name.
        right = right[1:]
    # In "\sqrt{2} = 1.41" each side is the answer, provided that they agree.
    values = left[-1:]
    if len(left) > 1 and is_constant(left[-2]) and same_quantity(left[-1], left[-2], 0.01):
        values = left[-2:]
    return any(same_value(ours, theirs, tolerance, depth) for ours in values for theirs in right)


def equation_sides(item: str) -> list[str]:
    return [side.strip() for side in re.split(r"=(?![^(]*\))", item)]


def is_constant(text: str) -> bool:
    value = evaluate_maths(text)
    return value is not None and value == evaluate_maths(text, 0.61)


def same_equation(left: list[str], right: list[str], tolerance: float, depth: int) -> bool:
    """Whether two equations give one name the same value, or are multiples of one another."""
    if left[0].replace(" ", "") == right[0].replace(" ", ""):
        return any(same_value(left[-1], theirs, tolerance, depth) for theirs in right[1:])
    ours, theirs = (re.fullmatch(r"(\w)\(([a-z])\)", sides[0]) for sides in (left, right))
    if ours and theirs and ours[1] == theirs[1]:  # One function, with another name for its input.
        renamed = re.sub(rf"(?<![A-Za-z\\]){ours[2]}(?![A-Za-z])", theirs[2], left[-1])
        return same_value(renamed, right[-1], tolerance, depth)
    given = f"{left[0]}-({left[-1]})"
    expected = f"{right[0]}-({right[-1]})"
    scaled = f"({given})/({expected})"
    first, *others = (evaluate_maths(scaled, sample) for sample in (0.037, 0.61, 1.3))
    if not first or is_constant(given):
        return False
    return all(close_values(first, other) for other in others)


def same_value(given: str, expected: str, tolerance: float, depth: int) -> bool:
    """Compare two tuples, intervals, sets, words or quantities."""
    given, expected = as_interval(given), as_interval(expected)
    if not given or not expected:
        return False
    if "," in given and "," in expected and depth < 3:
        return same_bracketed(given, expected, tolerance, depth + 1)
    if given.lower() in SMALL_NUMBERS and expected.isdigit():
        given = str(SMALL_NUMBERS.index(given.lower()))
    if re.fullmatch(r"[A-Za-z ]{3,}|no|No", given) and not re.search(r"[\d\\*]", expected):
        given, expected = given.lower(), expected.lower()
        return VERDICT_FOR.get(given, given).split() == VERDICT_FOR.get(expected, expected).split()
    given, expected = without_braces(given), without_braces(expected)
    return same_quantity(given, expected, tolerance)


def without_braces(text: str) -> str:
    """A set of one member as that member."""
    return re.sub(r"^\\\{(.*)\\\}$", r"\1", text)


def same_bracketed(given: str, expected: str, tolerance: float, depth: int) -> bool:
    """Compare two sets in any order, or two tuples or intervals place by place."""
    if given[0] in "\\{" and expected[0] in "\\{":
        return same_items(split_items(given), split_items(expected), tolerance, depth)
    if given[0] not in "([" or (given[0], given[-1]) != (expected[0], expected[-1]):
        return False
    ours = split_items(given[1:-1])
    theirs = split_items(expected[1:-1])
    if len(ours) != len(theirs):
        return False
    return all(same_item(item, theirs[i], tolerance, depth) for i, item in enumerate(ours))
