"""Write a rule as plain `if`s or plain arithmetic."""

import math
from collections.abc import Iterator, Mapping

from autopyverifier.export._literals import number
from autopyverifier.export._rule import Check, DecisionList, Rule, Scorecard, Step, Term

_STANDING = {True: '"confirmed"', False: '"unconfirmed"'}

Names = Mapping[Check, str]


def decide(rule: Rule, names: Names) -> str:
    lines = [
        "def decide(values):",
        '"""The probability that the output is good, and the checks that settled it."""',
    ]
    if isinstance(rule.join, Scorecard):
        lines += _add_points(rule.join, names)
    else:
        lines += _take_steps(rule.join, names)
    return "\n    ".join(lines)


def defend(rule: Rule, names: Names) -> str:
    lines = [
        "def defend(values):",
        '"""The check, if any, that turns a pass into a fail, and whether labels confirm it."""',
    ]
    for defence in rule.defences:
        name = names[defence.step.check]
        lines += [
            _condition(defence.step, name),
            f"    return {name}, {_STANDING[defence.confirmed]}",
        ]
    return "\n    ".join([*lines, "return None, None"])


def _take_steps(join: DecisionList, names: Names) -> Iterator[str]:
    for step in join.steps:
        name = names[step.check]
        yield _condition(step, name)
        yield f"    return {step.score}, [{name}]"
    yield f"return {join.otherwise}, list(values)"


def _condition(step: Step, name: str) -> str:
    value = f"values[{name}]"
    if math.isinf(step.threshold):
        return f"if {value} is not None:" if step.below else f"if {value} is None:"
    if step.check.is_boolean and step.below and step.if_none:
        return f"if not {value}:"
    if step.check.is_boolean and step.below:
        return f"if {value} == 0:"
    if step.check.is_boolean:
        return f"if {value} != 0:" if step.if_none else f"if {value}:"
    applies = "is None or" if step.if_none else "is not None and"
    relation = "<" if step.below else ">="
    return f"if (value := {value}) {applies} value {relation} {number(step.threshold)}:"


def _add_points(scorecard: Scorecard, names: Names) -> Iterator[str]:
    yield "points = {}"
    for term in scorecard.terms:
        name = names[term.check]
        yield f"value = values[{name}]"
        if is_yes_or_no(term) and term.points_if_none == term.points[0]:
            yield f"points[{name}] = {_points(term)}"
        else:
            yield f"points[{name}] = {term.points_if_none} if value is None else {_points(term)}"
    yield f"return add_up({scorecard.base}, points, PASS_AT)"


def is_yes_or_no(term: Term) -> bool:
    return term.check.is_boolean and term.values == (0, 1)


def _points(term: Term) -> str:
    at_low, at_high = term.points
    if is_yes_or_no(term):
        return f"{at_high} if value else {at_low}"
    rise = round(at_high - at_low, 6)
    sign = "-" if rise < 0 else "+"
    low, high = map(number, term.values)
    return f"{at_low} {sign} {abs(rise)} * ramp(value, {low}, {high})"
