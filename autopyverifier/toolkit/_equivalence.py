"""Decide whether two written answers are the same, different, or not wholly read."""

import re
from collections.abc import Iterable

from autopyverifier.toolkit._expressions import exact_value
from autopyverifier.toolkit._finding import DIFFERENT, UNREAD, is_excused
from autopyverifier.toolkit._notation import as_interval, plain_maths, split_items
from autopyverifier.toolkit._quantities import close_values, compare_quantities
from autopyverifier.toolkit._references import accepted_answers
from autopyverifier.toolkit._text import SMALL_NUMBERS

__all__ = ["close_answer", "same_answer"]

# What is ambiguous: each leniency, with what it finds on one side and puts in its place.
OTHER_READINGS = [
    ("decimal comma", r"^([-\s]*\d+),(?=(?!\d{3}\b)\d+[^\d,]*$)", r"\1."),
    ("list that looks like one number", r"(?<=\d),(?=\d{3})", ", "),
    ("scale word left out", r"(?:m|b|tr)illion", ""),
]
OPTION_LABEL = re.compile(r"(?:^|(?<!\w)\((?=.\)))([A-Ja-j])(?:\)|$)")
# "x", "a_{1}", "f(x)", "(x, y)" or "Minimum", as the left side of an equation.
NAME = re.compile(r"(?!\d)[\\\w{} ]*(\([\w, ()]*\))?")
BRACKETED = re.compile(r"(?s)([(\[{])(.*,.*)([)\]}])")
TRUTH_VALUES = {"yes": "1", "true": "1", "no": "0", "false": "0"}
LONGEST_ANSWER = 1000


def same_answer(answer: str | None, expected: object) -> bool | None:
    """Whether the answer is equivalent to the expected one, or to any in a list of them.

    None if either holds something that is not understood, and they are not spelt alike.
    """
    return is_excused(answer_differences(answer, expected, 0), {})


def close_answer(answer: str | None, expected: object, tolerance: float = 0.01) -> bool | None:
    """As `same_answer`, but a decimal may be rounded, or off by this share of the expected value.

    Two whole numbers must still be equal. A scale word, as in "5.2 million", may be left out.
    """
    differences = answer_differences(answer, expected, tolerance)
    return is_excused(differences, {"scale word left out": tolerance > 0})


def answer_differences(answer: str | None, expected: object, tolerance: float) -> set[str]:
    """How an answer differs from the nearest of those that a reference accepts."""
    if not answer:
        return {UNREAD if answer is None else DIFFERENT}
    return nearest(compare_answers(answer, one, tolerance) for one in accepted_answers(expected))


def nearest(options: Iterable[set[str]]) -> set[str]:
    """The least difference. What was not read may be the same, so it is nearer than what is not."""
    return min(options, key=distance, default={UNREAD})


def distance(differences: set[str]) -> tuple[int, int]:
    return 1 if UNREAD in differences else 2 * (DIFFERENT in differences), len(differences)


def is_near(differences: set[str]) -> bool:
    """Whether leniencies could excuse them all."""
    return differences.isdisjoint((DIFFERENT, UNREAD))


def compare_answers(answer: str, expected: str, tolerance: float) -> set[str]:
    """Compare the two as they stand, then in each other way that one of them may be read."""
    if answer.strip("$ ") == expected.strip("$ "):
        return set()
    if max(len(answer), len(expected)) > LONGEST_ANSWER:
        return {UNREAD}
    if answer.isdecimal() and expected.isdecimal():
        return set() if int(answer) == int(expected) else {DIFFERENT}
    differences = compare_texts(answer, expected, tolerance)
    if is_near(differences) and re.search(r"\d,\d{3}", expected) and "," not in answer:
        differences.add("reference's commas group digits")
    for leniency, pattern, replacement in OTHER_READINGS:
        ours, theirs = re.sub(pattern, replacement, answer), re.sub(pattern, replacement, expected)
        for pair in {(ours, expected), (answer, theirs)} - {(answer, expected)}:
            if not is_near(differences) and is_near(other := compare_texts(*pair, tolerance)):
                differences = other | {leniency}
    return differences


def compare_texts(answer: str, expected: str, tolerance: float) -> set[str]:
    given, wanted = plain_maths(answer).strip(), plain_maths(expected).strip()
    if (option := OPTION_LABEL.fullmatch(wanted)) and (labels := OPTION_LABEL.findall(given)):
        if set(map(str.lower, labels)) != {option[1].lower()}:
            return {DIFFERENT}
        if given.strip("()") != option[1]:
            return {"capitals" if len(given) <= 3 else "text beside the option"}
    return compare_lists(split_items(given), split_items(wanted), tolerance)


def compare_lists(given: list[str], expected: list[str], tolerance: float) -> set[str]:
    """Lists have the same items, each as often. Against a tuple, a bare list keeps its order."""
    if not given or not expected or len(given) * len(expected) > 2500:
        return {UNREAD}
    if len(given) == len(expected):
        in_order = compare_in_order(given, expected, tolerance)
        if len(given) == 1 or is_near(in_order):
            return in_order
    shorter, longer = sorted((given, expected), key=len)
    if len(shorter) == 1 and (brackets := BRACKETED.fullmatch(shorter[0].split("=")[-1].strip())):
        if all(re.match("[xyz] ?=", item) for item in longer):
            longer = sorted(longer)
        enclosed = brackets[1] + ",".join(longer) + brackets[3]
        pair = (shorter[0], enclosed) if shorter is given else (enclosed, shorter[0])
        if is_near(differences := compare_items(pair[0], pair[1], tolerance)):
            return differences | {f"{brackets[1]}{brackets[3]} left out"}
        return differences
    # Near guesses around one value are rivals, though each is within the tolerance.
    return compare_members(given, expected, tolerance if len(given) <= len(expected) else 0)


def compare_in_order(given: list[str], expected: list[str], tolerance: float) -> set[str]:
    return set().union(*map(compare_items, given, expected, [tolerance] * len(given)))


def compare_members(given: list[str], expected: list[str], tolerance: float) -> set[str]:
    """Pair each item with the nearest expected one, and see what is missing or repeated."""
    table = [[compare_items(ours, theirs, tolerance) for theirs in expected] for ours in given]
    paired = list(map(nearest, table))
    differences = set[str]().union(*paired)
    places, wanted = sorted(map(list.index, table, paired)), sorted(map(expected.index, expected))
    if places == wanted:
        return differences | {"any order"} if is_near(differences) else differences
    if DIFFERENT not in differences and set(places) == set(wanted):
        return differences | {"said twice" if len(expected) == 1 else UNREAD}
    # Ranges may be cut up in other ways, and a missing item may be a remark.
    is_unread = any(UNREAD in cell for cell in table[0])
    has_ranges = re.search("[<≤>≥]|infty", str(given + expected))
    return differences | {UNREAD if is_unread or has_ranges else DIFFERENT}


def compare_items(given: str, expected: str, tolerance: float) -> set[str]:
    """Compare two items, either of which may be an equation or give a name to its value."""
    if unspaced(given) == unspaced(expected):
        return set()
    (name, values), (wanted_name, wanted) = named_values(given), named_values(expected)
    differences = set()
    # In "\sqrt{2} = 1.41" each side is the answer, provided that they agree.
    if len(values) > 1 and not is_near(compare_quantities(values[-1], values[-2], 0.01)):
        values, differences = values[-1:], {"working that does not check"}
    if unspaced(name) != unspaced(wanted_name):
        if name and wanted_name:
            return compare_equations(name, values[-1], wanted_name, wanted[-1])
        if not NAME.fullmatch(wanted_name):
            return {UNREAD}  # An equation is expected, and not just the value of a name.
        differences.add("name left out" if NAME.fullmatch(name) else "left side left out")
    options = (compare_values(ours, theirs, tolerance) for ours in values[-2:] for theirs in wanted)
    return differences | nearest(options)


def unspaced(text: str) -> str:
    return re.sub(r"\s(?![\d.])|(?<![\d.])\s", "", text)


def named_values(item: str) -> tuple[str, list[str]]:
    """The left side of an equation, unless it is a constant, and its other sides."""
    first, *rest = map(str.strip, re.split(r"=(?![^(\[]*\))", as_interval(item)))
    if rest and not close_values(exact_value(first) or 1, exact_value(first, 0.61)):
        return first, rest
    return "", [first, *rest]


def compare_equations(name: str, value: str, wanted_name: str, wanted: str) -> set[str]:
    """They may be one function with another name for its input, or multiples of one another."""
    if function := re.fullmatch(r"(\w)\(([a-z])\)=\1\(([a-z])\)", f"{name}={wanted_name}"):
        renamed = re.sub(rf"(?<![A-Za-z\\]){function[2]}(?![A-Za-z])", function[3], value)
        return compare_values(renamed, wanted, 0) | {"input renamed"}
    scaled = f"({name}-({value}))/({wanted_name}-({wanted}))"
    first, *others = (exact_value(scaled, sample) for sample in (0.037, 0.61, 1.3))
    is_multiple = first and all(close_values(first, other) for other in others)
    return {"equation rearranged" if is_multiple else UNREAD}


def compare_values(given: str, expected: str, tolerance: float) -> set[str]:
    """Compare two sets, tuples, intervals, words or quantities."""
    ours, theirs = BRACKETED.fullmatch(given), BRACKETED.fullmatch(expected)
    if ours and theirs:
        items, wanted = split_items(ours[2]), split_items(theirs[2])
        if ours[1] == theirs[1] == "{":
            return compare_lists(items, wanted, tolerance) - {"any order"}
        differences = compare_in_order(items, wanted, tolerance)
        if len(items) != len(wanted):
            differences.add(DIFFERENT)
        elif ours.group(1, 3) != theirs.group(
            1, 3
        ):  # Only an interval's brackets are sure to count.
            differences.add(DIFFERENT if len(items) == 2 else UNREAD)
        return differences
    word, wanted_word = given.lower(), expected.lower()
    if word in TRUTH_VALUES or wanted_word in TRUTH_VALUES:
        numbers = TRUTH_VALUES.get(word, given), TRUTH_VALUES.get(wanted_word, expected)
        are_words = word.isalpha() and wanted_word.isalpha()
        return compare_quantities(*numbers, 0) | (set() if are_words else {"truth as a number"})
    if word in SMALL_NUMBERS:
        given = str(SMALL_NUMBERS.index(word))
    elif re.fullmatch("[a-z ]{3,}", word) and not re.search(r"[\d\\*]", expected):
        return {"capitals" if word.split() == wanted_word.split() else UNREAD}
    return compare_quantities(given, expected, tolerance)
