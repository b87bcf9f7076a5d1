"""Checks on tool calls: against the tools' schemas, and against the expected calls.

Whole outputs are surveyed, since a transcript makes its calls before its last turn.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from autopyverifier.checks._leniencies import lenient
from autopyverifier.checks._survey import OFTEN, RARE, Field, Survey, share
from autopyverifier.checks._tree import REPLY, Blueprint, Expr, Mined, call, named, required
from autopyverifier.rows import Row
from autopyverifier.toolkit import (
    any_calls,
    count_matched_calls,
    exact_form,
    fits_schema,
    has_schema_type,
    same_calls,
    same_json,
    takes_accepted_values,
    tidy_form,
    tool_schemas,
    with_defaults,
    without_failed_calls,
)
from autopyverifier.toolkit._matching import calls_finding
from autopyverifier.toolkit._schemas import tools_finding

Calls = list[tuple[str, dict[str, Any]]]
_Test = Callable[..., Any]


def calls_read(text: str, wanted: Any) -> Calls | None:
    """Every call in the text. None if calls are wanted and none could be read."""
    calls = any_calls(text)
    return calls if calls or not wanted else None


def without_tools(calls: Calls, names: list[str]) -> Calls:
    return [(name, arguments) for name, arguments in calls if name not in names]


def same_tools(calls: Calls, wanted: Calls) -> bool:
    return sorted(name for name, _ in calls) == sorted(name for name, _ in wanted)


def share_matched(found: int, calls: Calls, wanted: Calls) -> float:
    most = max(len(calls), len(wanted))
    return found / most if most else 1.0


def share_of(found: int, calls: Calls) -> float | None:
    return found / len(calls) if calls else None


@dataclass(frozen=True)
class _Source:
    """The calls that count: all of them, or those that did not fail."""

    noun: str
    text: Expr[str]
    read: Callable[[str], Calls]
    took_effect: bool
    """Whether none of them is known to have failed."""


@dataclass(frozen=True)
class _Expected:
    """A field that holds expected calls."""

    field: Field
    calls: list[Calls]
    same: _Test
    """How arguments are compared: some fields list the values that each may take."""


def calls(survey: Survey) -> Iterator[Blueprint]:
    """The checks on calls, if the outputs hold any."""
    for source in _sources(survey):
        count = call(len, call(any_calls, source.text))
        summary = "The number of tool calls made."
        yield Blueprint(f"number_of_{source.noun}", summary, count, stand_in=True)
        tools = list(filter(_holds_tools, survey.fields))
        for field in tools:
            yield from _against_tools(source, field)
        for field in survey.fields:
            if field not in tools and (expected := _expected_in(field)):
                yield from _against_expected(survey, source, expected, tools)


def _sources(survey: Survey) -> Iterator[_Source]:
    outputs = [row.output for row in survey.rows]
    read = cache(any_calls)
    if share(map(read, outputs)) < OFTEN:
        return

    def read_successful(output: str) -> Calls:
        return read(without_failed_calls(output))

    some_failed = any(without_failed_calls(output) != output for output in outputs)
    yield _Source("calls", REPLY, read, took_effect=not some_failed)
    if some_failed:
        text = call(without_failed_calls, REPLY)
        yield _Source("successful_calls", text, read_successful, took_effect=True)


def _holds_tools(field: Field) -> bool:
    def has_properties(value: Any) -> bool:
        schemas = tool_schemas(value).values()
        return any(isinstance(schema, dict) and "properties" in schema for schema in schemas)

    return share(map(has_properties, field.present)) > 0.5


def _expected_in(field: Field) -> _Expected | None:
    if len(field.path) != 1:
        return None
    found = [any_calls(value) for value in field.values]
    if share(found) < OFTEN:
        return None
    values = (value for row in found for _, arguments in row for value in arguments.values())
    lists_options = share(isinstance(value, list) for value in values) >= 0.95
    return _Expected(field, found, takes_accepted_values if lists_options else same_json)


def _against_tools(source: _Source, tools: Field) -> Iterator[Blueprint]:
    made = required(call(calls_read, source.text, True), "calls")
    tests: list[tuple[str, str, _Test]] = [
        ("fit", "", has_schema_type),
        ("fully_fit", ", options, bounds", fits_schema),
    ]
    for name, more, fits in tests:
        yield Blueprint(
            f"{source.noun}_{name}_{tools.name}",
            f"The calls have the names, arguments{more} and types in {tools.label}.",
            call(tools_finding, made, tools.value, fits),
        )


def _against_expected(
    survey: Survey, source: _Source, expected: _Expected, tool_fields: Sequence[Field]
) -> Iterator[Blueprint]:
    field, noun, same = expected.field, source.noun, expected.same
    wanted = named(call(any_calls, field.value), "wanted")
    made = required(call(calls_read, source.text, wanted), "calls")
    seen = [source.read(row.output) for row in survey.rows]
    summary = f"The calls are those in {field.label}, in any order."
    match = lenient(survey, calls_finding, made, wanted, same)
    yield Blueprint(f"{noun}_match_{field.name}", summary, match)
    summary = f"The tools called are those in {field.label}, whatever the arguments."
    named_alike = call(same_tools, made, wanted)
    yield Blueprint(f"{noun}_name_the_tools_in_{field.name}", summary, named_alike, stand_in=True)
    for tools in tool_fields:
        if same is same_json and list(map(with_defaults, seen, tools.values)) != seen:
            # Naming an argument's default value is the same call as leaving it out.
            ours = named(call(with_defaults, made, tools.expr), "made")
            theirs = named(call(with_defaults, wanted, tools.expr), "needed")
            summary = f"The calls, with defaults, are those in {field.label}."
            match = lenient(survey, calls_finding, ours, theirs, same)
            yield Blueprint(f"filled_{noun}_match_{field.name}", summary, match)

    found = named(call(count_matched_calls, made, wanted, tidy_form, same), "found")
    summary = "The share of the expected calls that are made, less for extra ones."
    parts = call(share_matched, found, made, wanted)
    yield Blueprint(f"share_of_parts_in_{field.name}", summary, parts, stand_in=True)
    # Recall forgives extra calls, so the rows must show those.
    with_extra_calls = share(map(operator.gt, map(len, seen), map(len, expected.calls)))
    if with_extra_calls >= RARE:
        summary = f"The share of the calls in {field.label} that are made."
        recall = call(share_of, found, wanted)
        yield Blueprint(f"{noun}_recall_of_{field.name}", summary, recall, stand_in=True)
    if with_extra_calls >= OFTEN and source.took_effect:
        free = Mined(f"free_{noun}", partial(_free_tools, survey, source, expected))
        theirs = named(call(without_tools, wanted, free), "needed")
        every_call = required(call(calls_read, source.text, theirs), "calls")
        ours = named(call(without_tools, every_call, free), "made")
        summary = f"The calls that matter are those in {field.label}."
        match = call(calls_finding, ours, theirs, same, {})
        yield Blueprint(f"{noun}_that_matter_match_{field.name}", summary, match)


def _free_tools(
    survey: Survey, source: _Source, expected: _Expected, rows: Sequence[Row]
) -> list[str]:
    """The tools, such as look-ups, that an output may call as it likes.

    They are those that some good output calls otherwise than expected, unless insisting on the
    expected calls would fail more bad outputs than good ones.
    """
    differences: dict[bool, list[set[str]]] = {True: [], False: []}
    for row in rows:
        wanted = any_calls(survey.value(expected.field.expr, row))
        differing = _differing_tools(source.read(row.output), wanted, expected.same)
        differences[row.label == 1].append(differing)
    free = set[str]().union(*differences[True])

    def newly_failed(tool: str, is_good: bool) -> int:
        return sum(tool in tools and tools <= free for tools in differences[is_good])

    def gain(tool: str) -> int:
        return newly_failed(tool, False) - newly_failed(tool, True)

    while free and gain(best := max(sorted(free), key=gain)) > 0:
        free.remove(best)
    return sorted(tool for tool in free if len(tool) < 80)


def _differing_tools(made: Calls, wanted: Calls, same: _Test) -> set[str]:
    differing = set()
    for tool in {name for name, _ in made + wanted}:
        ours = [one for one in made if one[0] == tool]
        theirs = [one for one in wanted if one[0] == tool]
        if not same_calls(ours, theirs, exact_form, same):
            differing.add(tool)
    return differing
