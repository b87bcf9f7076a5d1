"""Checks that compare the value that a reply ends on with a field that holds maths."""

import re
from collections.abc import Iterator
from typing import Any

from autopyverifier.checks._leniencies import leniencies_for, lenient
from autopyverifier.checks._survey import RARE, Survey, share
from autopyverifier.checks._tree import QUERY, REPLY, Blueprint, Expr, call, required
from autopyverifier.toolkit import committed_value
from autopyverifier.toolkit._equivalence import answer_differences
from autopyverifier.toolkit._finding import Finding, Leniencies, found, graded, settled
from autopyverifier.toolkit._measurements import within
from autopyverifier.toolkit._quantities import Compare, compare_quantities, unit_words

_MAX_FIELDS = 8
_SHORT = 200
_COMPARISONS = [
    ("equals", "is equivalent to {}", compare_quantities),
    ("is_close_to", "equals {}, to within rounding", call(within, 0.001)),
]
TOLERANCES = (0.1, 0.05, 0.04, 0.03, 0.02, 0.01, 0.005, 0.001)
_DECIMAL = re.compile(r"\.\d*[1-9]|\de-\d|%")
ASKS_FOR_A_SET = re.compile(
    r"""(?isx) (?!.*(?:order\b|sort|rank|arrange|respective|creasing|scending|st\ (?:to|first)))
    .*\b(?:all|roots|solutions|values\ of\ \S+\ (?:for|such|that))\b"""
)
_MATHS = re.compile(
    r"""(?sx) (?=.{1,200}$) (?=.*[\d\\=^])
    (?![\w.]*[A-Za-z]{3}[\w.]*$)                            # Not an identifier such as "user42",
    (?!.*(?<![\\{a-zA-Z])[A-Za-z]{3,}\ [A-Za-z]{3})         # nor prose."""
)


def maths_finding(
    answer: str, expected: Any, query: str, compare: Compare, leniencies: Leniencies
) -> Finding | None:
    """Whether the two are the same."""
    differences = answer_differences(answer, expected, compare)
    differences = {name for name in differences if not is_in_query(name, query)}
    if "any order" in differences and not ASKS_FOR_A_SET.match(query):
        differences.add("order that may count")
    return settled(differences, leniencies, answer, expected)


def is_in_query(leniency: str, query: str) -> bool:
    """A unit or the left side of an equation needs no row to prove it, if the query names it."""
    if leniency.startswith("left side "):
        return leniency.removeprefix("left side ").replace(" ", "") in query.replace(" ", "")
    return leniency.startswith("unit ") and leniency in unit_words(query)


def tolerance_needed(
    answer: str, expected: Any, query: str, leniencies: Leniencies
) -> Finding | None:
    """The smallest of the usual tolerances within which the two agree, or else 0.2."""
    if str(expected).lower() in ("no", "false") and re.search(r"\bnot\b|n't", answer):
        return found(TOLERANCES[-1], answer, expected, unproven=["a denial taken for a no"])
    needed = None
    for tolerance in TOLERANCES:
        finding = maths_finding(answer, expected, query, within(tolerance), leniencies)
        if not finding:
            return needed or (finding if finding is None else graded(finding, 0.2))
        needed = graded(finding, tolerance)
    return needed


def maths(survey: Survey) -> Iterator[Blueprint]:
    """Exact and rounded equality, and where the field holds measurements, how near it comes."""
    answer = required(call(committed_value, REPLY), "answer")
    readings: list[tuple[str, str, Expr[str]]] = [("answer", "the final answer", answer)]
    if share(len(reply) <= _SHORT for reply in survey.replies) >= 0.9:
        readings.append(("reply", "the reply", REPLY))
    fields = [f for f in survey.fields if f.path and share(map(_MATHS.match, f.accepted)) >= 0.3]
    for field in sorted(fields, key=survey.rank)[:_MAX_FIELDS]:
        for name, subject, text in readings:
            given = text, field.value, QUERY
            for verb, phrase, compare in _COMPARISONS:
                is_same = lenient(survey, maths_finding, *given, compare)
                yield field.check(f"{name}_{verb}", f"{subject} {phrase}.", is_same)
            if share(map(_DECIMAL.search, field.accepted)) >= RARE:
                summary = f"The relative gap between {subject} and {{}}."
                table = leniencies_for(survey, maths_finding, *given, call(within, TOLERANCES[0]))
                needed = call(tolerance_needed, *given, table)
                yield field.check(f"{name}_gap_from", summary, needed)
