"""Checks on tool calls: against the tools' schemas, and against the expected calls.

Whole outputs are surveyed, since a transcript makes its calls before its last turn.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

from autopyverifier.checks._leniencies import lenient
from autopyverifier.checks._survey import OFTEN, RARE, Field, Survey, share
from autopyverifier.checks._tree import REPLY, Blueprint, Expr, Mined, call, named, required
from autopyverifier.rows import Row
from autopyverifier.toolkit import (
    any_calls,
    count_matched_calls,
    has_schema_type,
    same_json,
    takes_accepted_values,
    tidy_form,
    tool_schemas,
    with_defaults,
    without_failed_calls,
)
from autopyverifier.toolkit._calls import Calls
from autopyverifier.toolkit._matching import calls_finding, tools_called
from autopyverifier.toolkit._schemas import schema_finding, tools_finding

_FITS = [
    ("fit", "have the names, arguments and types", has_schema_type),
    ("fully_fit", "fit the whole of each schema", schema_finding),
]


def calls_read(text: str, wanted: Any) -> Calls | None:
    """Every call in the text. None if calls are wanted and none could be read."""
    calls = any_calls(text)
    return calls if calls or not wanted else None


def without_tools(calls: Calls, names: Any) -> Calls:
    return [call for call in calls if call[0] not in names]


def same_tools(calls: Calls, wanted: Calls) -> bool:
    return tools_called(calls) == tools_called(wanted)


def share_matched(calls: Calls, wanted: Calls, same: Any, extras_count: bool) -> float:
    most = max(len(calls) if extras_count else 0, len(wanted))
    return count_matched_calls(calls, wanted, tidy_form, same) / most if most else 1


def calls(survey: Survey) -> Iterator[Blueprint]:
    """The checks on calls, if the outputs hold any. Those that failed may not count."""
    outputs = [row.output for row in survey.rows]
    if share(map(any_calls, outputs)) < OFTEN:
        return
    sources: dict[str, Expr[str]] = {"calls": REPLY}
    if list(map(without_failed_calls, outputs)) != outputs:
        sources["successful_calls"] = call(without_failed_calls, REPLY)
    tools = list(filter(_holds_tools, survey.fields))
    expected = [f for f in survey.fields if len(f.path) == 1 and f not in tools and _holds_calls(f)]
    for noun, text in sources.items():
        count = call(len, call(any_calls, text))
        yield Blueprint(f"number_of_{noun}", "The number of tool calls made.", count, stand_in=True)
        made = required(call(calls_read, text, True), "calls")
        for field, (name, verb, fits) in product(tools, _FITS):
            fit = call(tools_finding, made, field.value, fits)
            yield field.check(f"{noun}_{name}", f"The calls {verb} in {{}}.", fit)
        for field in expected:
            took_effect = noun == list(sources)[-1]
            yield from _against_expected(survey, noun, text, field, tools, took_effect)


def _holds_tools(field: Field) -> bool:
    return share("'properties'" in str(tool_schemas(one)) for one in field.present) > 0.5


def _holds_calls(field: Field) -> bool:
    return share(map(any_calls, field.values)) >= OFTEN


def _against_expected(
    survey: Survey, noun: str, text: Expr[str], field: Field, tools: list[Field], took_effect: bool
) -> Iterator[Blueprint]:
    expected = list(map(any_calls, field.values))
    values = (value for row in expected for _, arguments in row for value in arguments.values())
    lists_options = share(isinstance(value, list) for value in values) >= 0.95
    same = takes_accepted_values if lists_options else same_json
    wanted = named(call(any_calls, field.value), "wanted")
    made = required(call(calls_read, text, wanted), "calls")

    match = lenient(survey, calls_finding, made, wanted, same)
    yield field.check(f"{noun}_match", "The calls are those in {}, in any order.", match)
    summary = "The tools called are those in {}, whatever the arguments."
    named_alike = call(same_tools, made, wanted)
    yield field.check(f"{noun}_name_the_tools_in", summary, named_alike, stand_in=True)
    summary = "The share of the expected calls that are made, less for extra ones."
    parts = call(share_matched, made, wanted, same, True)
    yield field.check("share_of_parts_in", summary, parts, stand_in=True)
    if tools and not lists_options:
        # Naming an argument's default value is the same call as leaving it out.
        ours = named(call(with_defaults, made, tools[0].expr), "made")
        theirs = named(call(with_defaults, wanted, tools[0].expr), "needed")
        summary = "The calls, with defaults, are those in {}."
        match = lenient(survey, calls_finding, ours, theirs, same)
        yield field.check(f"filled_{noun}_match", summary, match)

    @cache
    def calls_of(output: str) -> Calls:
        return any_calls(text.on("", output, {}))

    def differing_tools(row: Row) -> set[str]:
        """The tools that an output calls otherwise than expected."""
        sides = calls_of(row.output), survey.value(wanted, row) or []
        differing = set()
        for name in dict(sides[0] + sides[1]):
            ours, theirs = ([one for one in side if one[0] == name] for side in sides)
            if not calls_finding(ours, theirs, same, {}):
                differing.add(name)
        return differing

    # These two forgive extra calls, so the rows must show those.
    pairs = zip(survey.rows, expected, strict=True)
    with_extra_calls = share(len(calls_of(row.output)) > len(own) for row, own in pairs)
    if with_extra_calls >= RARE:
        summary = "The share of the calls in {} that are made."
        recall = call(share_matched, made, wanted, same, False)
        yield field.check(f"{noun}_recall_of", summary, recall, stand_in=True)
    if with_extra_calls >= OFTEN and took_effect:
        free = Mined(f"free_{noun}", partial(_free_tools, differing_tools))
        theirs = named(call(without_tools, wanted, free), "needed")
        every_call = required(call(calls_read, text, theirs), "calls")
        ours = named(call(without_tools, every_call, free), "made")
        summary = "The calls that matter are those in {}."
        match = call(calls_finding, ours, theirs, same, {})
        yield field.check(f"{noun}_that_matter_match", summary, match)


def _free_tools(differing: Callable[[Row], set[str]], rows: Sequence[Row]) -> list[str]:
    """The tools, such as look-ups, that an output may call as it likes.

    They are those that some good output calls otherwise than expected, unless insisting on the
    expected calls would fail more bad outputs than good ones.
    """
    labelled = [(differing(row), row.label) for row in rows]
    free = {tool for tools, is_good in labelled if is_good for tool in tools}

    def gain(tool: str) -> int:
        return sum(-1 if is_good else 1 for tools, is_good in labelled if {tool} <= tools <= free)

    while free and gain(best := max(sorted(free), key=gain)) > 0:
        free.remove(best)
    return sorted(tool for tool in free if len(tool) < 80)
