"""Write the functions that a script has for its own task, as plain `if`s and arithmetic."""

import math
from collections.abc import Iterable, Iterator, Mapping

from autopyverifier.export._doubt import Familiar
from autopyverifier.export._link import reach
from autopyverifier.export._literals import literal, number
from autopyverifier.export._rule import Check, DecisionList, Rule, Scorecard, Step, Term
from autopyverifier.rows import Columns

Names = Mapping[Check, str]


def _function(signature: str, about: str, lines: Iterable[str]) -> str:
    return "\n    ".join([f"def {signature}:", f'"""{about}"""', *lines])


def run_checks(names: Names, familiar: Familiar) -> str:
    lines = []
    for field in familiar.needs:
        if field != "reference":
            lines.append(f"require(context, {literal(field)})")
        elif field in familiar.may_be_empty:
            lines.append("require_reference(context, [])")
        else:
            lines.append("require_reference(context)")
    lines.append("return {")
    for check, name in names.items():
        call = f"{name}(" if check.origin == "built-in" else f"measure({name}, "
        lines.append(
            f"    {name}: {call}query, {'output' if check.reads_whole else 'reply'}, context),"
        )
    about = "Each check's value. The reply is the output without reasoning or tool results."
    return _function("run_checks(query, output, reply, context)", about, [*lines, "}"])


def decide(rule: Rule, names: Names) -> Iterator[str]:
    if isinstance(rule.join, Scorecard):
        about = "Each check adds points to the log-odds that the output is good."
        lines = _add_points(rule.join, names)
    else:
        about = (
            "The first line that holds gives the chance that the output is good, and its checks."
        )
        lines = _take_steps(rule.join, names, rule)
    yield _function("weigh_checks(values)" if rule.defences else "decide(values)", about, lines)
    if rule.defences:
        about = "An output that `weigh_checks` would pass scores 0 if a defence stops it."
        yield _function("decide(values)", about, _defend(rule, names))


def _defend(rule: Rule, names: Names) -> Iterator[str]:
    yield "steps = list(weigh_checks(values))"
    yield "if steps[0][0] >= PASS_AT:"
    for defence in rule.defences:
        name = names[defence.step.check]
        yield f"    {_condition(defence.step, name)}"
        yield f"        yield 0.0, [{name}]"
    yield "yield from steps"


def _take_steps(join: DecisionList, names: Names, rule: Rule) -> Iterator[str]:
    for step in join.steps:
        yield _condition(step, names[step.check])
        yield f"    yield {step.score}, [{names[step.check]}]"
    # The last line is settled by the checks that could have turned it to the other side.
    passes = join.otherwise >= rule.pass_at
    against = [step.check for step in join.steps if (step.score >= rule.pass_at) != passes]
    checks = f"[{', '.join(names[check] for check in dict.fromkeys(against or join.checks))}]"
    yield f"yield {join.otherwise}, {f'applying(values, {checks})' if rule.optional else checks}"


def _condition(step: Step, name: str) -> str:
    value = f"values[{name}]"
    if math.isinf(step.threshold):
        return f"if {value} is not None:" if step.below else f"if {value} is None:"
    is_yes_or_no = step.check.is_boolean and step.threshold == 0.5
    if is_yes_or_no and step.below:
        return f"if not {value}:" if step.if_none else f"if {value} == 0:"
    if is_yes_or_no:
        return f"if {value} != 0:  # True, or None." if step.if_none else f"if {value}:"
    applies = "is None or" if step.if_none else "is not None and"
    relation = "<" if step.below else ">="
    return f"if (value := {value}) {applies} value {relation} {number(step.threshold)}:"


def _add_points(scorecard: Scorecard, names: Names) -> Iterator[str]:
    yield "points = {}"
    for term in scorecard.terms:
        yield f"value = values[{names[term.check]}]"
        yield f"points[{names[term.check]}] = {_points(term)}"
    yield f"yield add_up({scorecard.base}, points)"


def _points(term: Term) -> str:
    at_low, at_high = term.points
    if_none = f"{term.points_if_none} if value is None else "
    if term.check.is_boolean and term.values == (0, 1):
        return f"{'' if term.points_if_none == at_low else if_none}{at_high} if value else {at_low}"
    low, high = map(number, term.values)
    rise = f"{round(at_high - at_low, 6):+}"
    return f"{if_none}{at_low} {rise[0]} {rise[1:]} * ramp(value, {low}, {high})"


def doubt_values(rule: Rule, names: Names) -> Iterator[str]:
    """Nothing if the frame's own serves: every check must be read, and there is no other doubt."""
    lines: list[str] = []

    def doubt(condition: str, remark: str) -> None:
        lines.extend([f"if {condition}:", f'    return "unfamiliar", {remark}'])

    for check, seen in rule.seen.items():
        remark = f'"No labelled row gave that value of {names[check]}."'
        doubt(f"values[{names[check]}] not in {list(seen)}", remark)
    if unconfirmed := [names[d.step.check] for d in rule.defences if not d.confirmed]:
        remark = '"No label confirms that such outputs are bad."'
        doubt(f"set(deciders) & {{{', '.join(unconfirmed)}}}", remark)
    if any(".unproven" in part.text for part in reach(check.symbol for check in names)):
        remark = 'f"The labelled rows do not vouch for this: {unproven(values)}."'
        doubt("unproven(values)", remark)
    # A check that need not apply may give None, unless that is what settles the row.
    needed = [names[check] for check in rule.checks if check not in rule.optional]
    unread = f"not deciders or None in map(values.get, [{', '.join(['*deciders', *needed])}])"
    if len(needed) == len(names) > 0:
        unread = "None in values.values()"
        if not lines:
            return
    lines = [f"if {unread}:", '    return "unread", "A check could not tell."', *lines]
    about = "Why the checks' values cannot be vouched for, if they cannot."
    yield _function("doubt_values(values, deciders)", about, [*lines, 'return None, ""'])


def read_row(columns: Columns) -> Iterator[str]:
    """Nothing if the frame's own serves, as the columns have their usual names."""
    usual = ("id", "query", "output", "reference", "metadata")
    if not columns.context and all(getattr(columns, name) in (None, name) for name in usual):
        return
    lines = [f"context = dict({_cell(columns.metadata, 'metadata')} or {{}})"]
    fields = {"reference": columns.reference, **{name: name for name in columns.context}}
    for field, column in fields.items():
        lines.append(f"if (value := {_cell(column, field)}) is not None:")
        lines.append(f"    context[{literal(field)}] = value")
    if columns.output not in (None, "output"):
        lines.append(f"if (value := {_cell(columns.output, 'output')}) is not None:")
        lines.append('    row["output"] = value')
    name, query = _cell(columns.id, "id"), _cell(columns.query, "query")
    lines.append(f'return {name}, {query}, row["output"], context')
    about = "A line's id, query, output and context, from the columns that were learned from."
    yield _function("read_row(row)", about, lines)


def _cell(column: str | None, usual: str) -> str:
    """The column that was learned from, or else the usual one."""
    fallback = f"row.get({literal(usual)})"
    if column is None or column == usual:
        return fallback
    if column.startswith(f"{usual}."):
        return f"cell(row, {literal(column)})"
    if "." in column:
        return f"row.get({literal(usual)}, cell(row, {literal(column)}))"
    return f"row.get({literal(column)}, {fallback})"
