"""Write the functions that a script has for its own task, as plain `if`s and arithmetic."""

import math
from collections.abc import Iterable, Iterator, Mapping

from autopyverifier.export._doubt import Familiar
from autopyverifier.export._link import reach
from autopyverifier.export._literals import WIDTH, literal, number
from autopyverifier.export._rule import Check, DecisionList, Rule, Scorecard, Step
from autopyverifier.rows import Columns

Names = Mapping[Check, str]


def _function(signature: str, about: str, lines: Iterable[str]) -> str:
    return "\n    ".join([f"def {signature}:", f'"""{about}"""', *lines])


def run_checks(names: Names, familiar: Familiar) -> str:
    lines = [f"require(context, {literal(f)})" for f in familiar.needs if f != "reference"]
    if "reference" in familiar.needs:
        meant = ", []" if "reference" in familiar.may_be_empty else ""
        lines.insert(0, f"require_reference(context{meant})")
    entries = []
    for check, name in names.items():
        call = f"{name}(" if check.origin == "built-in" else f"measure({name}, "
        text = "output" if check.reads_whole else "reply"
        entries.append(f"{name}: {call}query, {text}, context)")
    result = [f"return {{{', '.join(entries)}}}"]
    if len(result[0]) > WIDTH - 4:
        result = ["return {", *(f"    {entry}," for entry in entries), "}"]
    about = "Each check's value. The reply is the output without reasoning or tool results."
    return _function("run_checks(query, output, reply, context)", about, lines + result)


def decide(rule: Rule, names: Names) -> Iterator[str]:
    signature = "weigh_checks(values)" if rule.defences else "decide(values)"
    if isinstance(rule.join, Scorecard):
        about = "Each check adds points to the log-odds that the output is good."
        yield _function(signature, about, _add_points(rule.join, names, rule))
    else:
        about = "The first line that holds gives the chance of a good output, and its checks."
        yield _function(signature, about, _take_steps(rule.join, names, rule))
    if rule.defences:
        lines = ["steps = list(weigh_checks(values))", "if steps[0][0] >= PASS_AT:"]
        for defence in rule.defences:
            name = names[defence.step.check]
            lines += [f"    {_condition(defence.step, name)}", f"        yield 0.0, [{name}]"]
        about = "An output that `weigh_checks` would pass scores 0 if a defence stops it."
        yield _function("decide(values)", about, [*lines, "yield from steps"])


def _take_steps(join: DecisionList, names: Names, rule: Rule) -> Iterator[str]:
    for step in join.steps:
        name = names[step.check]
        yield _condition(step, name)
        yield f"    yield {step.score}, [{name}]"
    # The last line is settled by the checks that could have turned it to the other side.
    passes = join.otherwise >= rule.pass_at
    against = [step.check for step in join.steps if (step.score >= rule.pass_at) != passes]
    checks = f"[{', '.join(names[check] for check in dict.fromkeys(against or join.checks))}]"
    yield f"yield {join.otherwise}, {f'applying(values, {checks})' if rule.optional else checks}"


def _condition(step: Step, name: str) -> str:
    value = f"values[{name}]"
    if math.isinf(step.threshold):
        return f"if {value} is not None:" if step.below else f"if {value} is None:"
    if step.check.is_boolean and step.threshold == 0.5:
        if step.below:
            return f"if not {value}:" if step.if_none else f"if {value} == 0:"
        return f"if {value} != 0:  # True, or None." if step.if_none else f"if {value}:"
    applies = "is None or" if step.if_none else "is not None and"
    relation = "<" if step.below else ">="
    return f"if (value := {value}) {applies} value {relation} {number(step.threshold)}:"


def _add_points(scorecard: Scorecard, names: Names, rule: Rule) -> Iterator[str]:
    yield "points = {}"
    base = scorecard.base
    for term in scorecard.terms:
        # A check that need not apply gives no points where it does not, so it decides nothing.
        shift = term.points_if_none if term.check in rule.optional else 0
        base = round(base + shift, 6)
        at_low, at_high, at_none = (
            round(x - shift, 6) for x in (*term.points, term.points_if_none)
        )
        name, if_none = names[term.check], f"{at_none} if value is None else "
        if term.check.is_boolean and term.values == (0, 1):
            points = f"{at_high} if value else {at_low}"
            if at_none == at_low:
                if_none = ""
        else:
            rise, ends = round(at_high - at_low, 6), ", ".join(map(number, term.values))
            points = f"{at_low} + {rise} * ramp(value, {ends})".replace("+ -", "- ")
        yield f"value = values[{name}]"
        yield f"points[{name}] = {if_none}{points}"
    yield f"yield add_up({base}, points)"


def doubt_values(rule: Rule, names: Names) -> Iterator[str]:
    """Nothing if the frame's own serves: every check must be read, and there is no other doubt."""
    remarks = {}
    for check, seen in rule.seen.items():
        remark = f'"No labelled row gave that value of {names[check]}."'
        remarks[f"values[{names[check]}] not in {list(seen)}"] = remark
    if unconfirmed := ", ".join(names[d.step.check] for d in rule.defences if not d.confirmed):
        remark = '"No label confirms that such outputs are bad."'
        remarks[f"set(deciders) & {{{unconfirmed}}}"] = remark
    if any(".unproven" in part.text for part in reach(check.symbol for check in names)):
        remark = 'f"The labelled rows do not vouch for this: {unproven(values)}."'
        remarks["unproven(values)"] = remark
    # A check that need not apply may give None, unless that is what settles the row.
    needed = [names[check] for check in rule.checks if check not in rule.optional]
    unread = f"not deciders or None in map(values.get, [{', '.join(['*deciders', *needed])}])"
    if len(needed) == len(names) > 0:
        unread = "None in values.values()"
        if not remarks:
            return
    lines = [f"if {unread}:", '    return "unread", "A check could not tell."']
    for condition, remark in remarks.items():
        lines += [f"if {condition}:", f'    return "unfamiliar", {remark}']
    about = "Why the checks' values cannot be vouched for, if they cannot."
    yield _function("doubt_values(values, deciders)", about, [*lines, 'return None, ""'])


def read_row(columns: Columns) -> Iterator[str]:
    """Nothing if the frame's own serves, as the columns have their usual names."""
    usual = ("id", "query", "output", "reference", "metadata")
    if not columns.context and all(getattr(columns, name) in (None, name) for name in usual):
        return
    lines = [f"context = dict({_cell(columns.metadata, 'metadata')} or {{}})"]
    fields = {"reference": columns.reference, **{name: name for name in columns.context}}
    cells = {f"context[{literal(name)}]": _cell(fields[name], name) for name in fields}
    if columns.output not in (None, "output"):
        cells['row["output"]'] = _cell(columns.output, "output")
    for target, cell in cells.items():
        lines += [f"if (value := {cell}) is not None:", f"    {target} = value"]
    name, query = _cell(columns.id, "id"), _cell(columns.query, "query")
    lines.append(f'return {name}, {query}, row["output"], context')
    about = "A line's id, query, output and context, from the columns that were learned from."
    yield _function("read_row(row)", about, lines)


def _cell(column: str | None, usual: str) -> str:
    """The column that was learned from, or else the usual one."""
    learned, other = literal(column), literal(usual)
    if column is None or column == usual:
        return f"row.get({other})"
    if column.startswith(f"{usual}."):
        return f"cell(row, {learned})"
    if "." in column:
        return f"row.get({other}, cell(row, {learned}))"
    return f"row.get({learned}, row.get({other}))"
