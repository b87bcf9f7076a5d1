"""The differences between two written answers: lists, equations, tuples, sets and words.

`compare` gives those between two single values.
"""

import re
from collections.abc import Iterable
from itertools import repeat

from autopyverifier.toolkit._expressions import exact_value
from autopyverifier.toolkit._finding import DIFFERENT, UNREAD, Differences
from autopyverifier.toolkit._notation import as_interval, plain_maths, split_items
from autopyverifier.toolkit._quantities import (
    Compare,
    close_values,
    compare_quantities,
    variables_in,
)
from autopyverifier.toolkit._references import accepted_answers
from autopyverifier.toolkit._text import SMALL_NUMBERS

# What is ambiguous: each leniency, with what it finds on one side and puts in its place.
OTHER_READINGS = [
    ("decimal comma", r"^([-\s]*\d+),(?=(?!\d{3}\b)\d+[^\d,]*$)", r"\1."),
    ("digits split at a comma", r"(?<=\d),(?=\d{3})", ", "),
    ("scale word", r"(?:m|b|tr)illion", ""),
    ("text after the option", r"(?s)^(\W*[A-Ja-j]\)) (?!.*\b[A-Ja-j]\)).*", r"\1"),
]
# "x", "a_{1}", "f(x)", "(x, y)" or "Minimum", as the left side of an equation.
NAME = re.compile(r"(?!\d)[\\\w{} ]*(\([\w, ()]*\))?")
BRACKETED = re.compile(r"(?s)([(\[{])(.*,.*)([)\]}])")
SPACING = re.compile(r"\s(?![\d.])|(?<![\d.])\s")
# The commonest pair, which is different unless spelt alike.
WHOLE_NUMBERS = re.compile(r"-?[1-9][0-9]*@\$?-?[1-9][0-9]*\$?")
SAME_WORDS = {word: str(n) for n, word in enumerate(SMALL_NUMBERS)}
SAME_WORDS.update(yes="true", true="true", no="false", false="false")
EXCLUSIVE_WORDS = {"true", "false", *"abcdefghij"}


def answer_differences(answer: str, expected: object, compare: Compare) -> Differences:
    """How an answer differs from the nearest of those that a reference accepts."""
    if not answer:
        return {DIFFERENT}
    return nearest(compare_answers(answer, one, compare) for one in accepted_answers(expected))


def nearest(options: Iterable[Differences]) -> Differences:
    """The least difference. What was not read may be the same, so it is nearer than what is not."""
    return min(options, key=distance, default={UNREAD})


def distance(differences: Differences) -> tuple[bool, bool, int]:
    return not is_near(differences), UNREAD not in differences, len(differences)


def is_near(differences: Differences) -> bool:
    """Whether leniencies could excuse them all."""
    return differences.isdisjoint((DIFFERENT, UNREAD))


def compare_answers(answer: str, expected: str, compare: Compare) -> Differences:
    """Compare the two as they stand, then in each other way that one of them may be read."""
    if answer == expected.strip("$ "):
        return set()
    if len(answer + expected) > 2000:
        return {UNREAD}
    if WHOLE_NUMBERS.fullmatch(f"{answer}@{expected}"):
        return {DIFFERENT}
    differences = compare_written(answer, expected, compare)
    if is_near(differences):
        if "," not in answer and re.search(r"\d,\d{3}", expected):
            differences.add("reference's commas group digits")
        if re.search(r"(?m)^0\d", f"{answer}\n{expected}"):
            differences.add("leading zero")
        return differences
    for leniency, pattern, other in OTHER_READINGS:
        readings = {
            "answer": (re.sub(pattern, other, answer), expected),
            "reference": (answer, re.sub(pattern, other, expected)),
        }
        for side, pair in readings.items():
            if pair != (answer, expected) and is_near(needed := compare_written(*pair, compare)):
                return needed | {f"{leniency} in the {side}"}
    return differences


def compare_written(answer: str, expected: str, compare: Compare) -> Differences:
    return compare_lists(plain_maths(answer), plain_maths(expected), compare)


def compare_lists(text: str, wanted: str, compare: Compare) -> Differences:
    """Lists have the same items, each as often. Against a tuple, a bare list keeps its order."""
    given, expected = split_items(text), split_items(wanted)
    if not 0 < len(given) * len(expected) < 2500:
        return {UNREAD}
    if ["∅"] in (given, expected) and re.search(r"\d", text + wanted):
        return {DIFFERENT}
    if len(given) == len(expected):
        in_order = compare_in_order(given, expected, compare)
        if len(given) == 1 or is_near(in_order):
            return in_order
    shorter, longer = sorted((given, expected), key=len)
    brackets = BRACKETED.fullmatch(named_values(shorter[0])[1][-1])
    if brackets and len(shorter) == 1 and not BRACKETED.fullmatch(longer[0]):
        if all(re.match("[xyz] ?=", item) for item in longer):
            longer.sort()
        longer[:] = [brackets[1] + ",".join(longer) + brackets[3]]
        differences = compare_in_order(given, expected, compare)
        leniency = f"{brackets[1]}{brackets[3]} left out"
        return differences | {leniency} if is_near(differences) else differences
    # Near guesses around one value are rivals, though each is within a tolerance.
    return compare_members(given, expected, compare if given is shorter else compare_quantities)


def compare_in_order(given: list[str], expected: list[str], compare: Compare) -> Differences:
    return set().union(*map(compare_items, given, expected, repeat(compare)))


def compare_members(given: list[str], expected: list[str], compare: Compare) -> Differences:
    """Pair each item with the nearest expected one, and see what is missing or repeated."""
    table = [[compare_items(ours, theirs, compare) for theirs in expected] for ours in given]
    paired = list(map(nearest, table))
    differences = set().union(*paired)
    places, wanted = sorted(map(list.index, table, paired)), sorted(map(expected.index, expected))
    if is_near(differences) and set(places) == set(wanted):
        repeated = UNREAD if expected[1:] else "said twice"
        return differences | {"any order" if places == wanted else repeated}
    # Ranges may narrow or adjoin one another, and a missing item may be a remark.
    is_open = UNREAD in set().union(*table[0]) or re.search(r"[][<≤>≥]", "".join(given + expected))
    return differences | {UNREAD if is_open else DIFFERENT}


def compare_items(given: str, expected: str, compare: Compare) -> Differences:
    """Compare two items, either of which may be an equation or give a name to its value."""
    if SPACING.sub("", given) == SPACING.sub("", expected):
        return set()
    (name, values), (wanted_name, wanted) = named_values(given), named_values(expected)
    differences = set()
    # In "\sqrt{2} = 1.41" each side is the answer, provided that they agree.
    if values[1:] and not close_values(exact_value(values[-1]), exact_value(values[-2]), 0.01):
        values, differences = values[-1:], {"working that does not check"}
    if name != wanted_name:
        if name and wanted_name:
            return compare_equations(f"({name}-({values[-1]}))/({wanted_name}-({wanted[-1]}))")
        if not NAME.fullmatch(wanted_name):
            return {UNREAD}  # An equation is expected, and not just the value of a name.
        differences.add("name left out" if NAME.fullmatch(name) else f"left side {name}")
    options = (compare_values(ours, theirs, compare) for ours in values[-2:] for theirs in wanted)
    return differences | nearest(options)


def named_values(item: str) -> tuple[str, list[str]]:
    """The left side of an equation, unless it is a constant, and its other sides."""
    if not re.search("[=<≤>≥]", item):
        return "", [item]
    first, *rest = re.split(r"\s*=(?![^(\[]*\))\s*", as_interval(item))
    if rest and (variables_in(first) or exact_value(first) is None):
        return first, rest
    return "", [first, *rest]


def compare_equations(ratio: str) -> Differences:
    """Two equations are the same if, with all terms on one side, their ratio is constant."""
    first, second = exact_value(ratio, 0.037), exact_value(ratio, 1.3)
    return {"equation rearranged" if first and close_values(first, second) else UNREAD}


def compare_values(given: str, expected: str, compare: Compare) -> Differences:
    """Compare two sets, tuples, intervals, words or quantities."""
    ours, theirs = BRACKETED.fullmatch(given), BRACKETED.fullmatch(expected)
    if ours and theirs:
        if ours[1] == theirs[1] == "{":
            return compare_lists(ours[2], theirs[2], compare) - {"any order"}
        items, wanted = split_items(ours[2]), split_items(theirs[2])
        differences = compare_in_order(items, wanted, compare)
        if len(items) != len(wanted) or ours.group(1, 3) != theirs.group(1, 3):
            # Only an interval's brackets are sure to count.
            differences.add(UNREAD if len(items) == len(wanted) > 2 else DIFFERENT)
        return differences
    if given == expected:
        return set()
    if re.fullmatch("[A-Za-z ]+", given) and given.lower().split() == expected.lower().split():
        return {"capitals"}
    given, expected = (SAME_WORDS.get(text.lower(), text) for text in (given, expected))
    if {given.lower(), expected.lower()} <= EXCLUSIVE_WORDS:
        return set() if given == expected else {DIFFERENT}
    # Letters alone may be a name, a word or a sequence, and need not be a product.
    return {UNREAD} if re.fullmatch("[A-Za-z ]+", given + expected) else compare(given, expected)
