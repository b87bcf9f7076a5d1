"""Checks on tool calls: against the tools' schemas, and against the expected calls."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autopyverifier import toolkit
from autopyverifier.propose.builtin._answers import against
from autopyverifier.propose.builtin._shape import Field, find_fields, read_field, sample_of, share
from autopyverifier.propose.builtin._writing import assignment, quoted, write_check
from autopyverifier.rows import Row

Calls = list[tuple[str, dict[str, Any]]]

# How values may be compared: the toolkit's function, the end of a check's name, and in words.
FORMS = (
    ("exact_form", "exactly", ""),
    ("tidy_form", "but_for_case", ", case and separators aside"),
    ("loose_form", "loosely", ", case, separators and quoting aside"),
)
_RARE = 0.05


@dataclass(frozen=True)
class _Reader:
    """One way to read calls from the output."""

    noun: str
    code: str
    read: Callable[[str], Calls]


@dataclass(frozen=True)
class _Expected:
    """A field that holds expected calls."""

    field: Field
    code: str
    calls: list[Calls]
    lists_options: bool

    def comparison(self, form: str) -> str:
        return f"{form}, takes_accepted_values" if self.lists_options else form


def checks(rows: Sequence[Row]) -> Iterator[str]:
    """The source of each check on calls, if the outputs hold any. No label is read."""
    sample = sample_of(rows)
    readers = _find_readers(sample)
    fields = find_fields(sample) if readers else []
    tool_fields = list(filter(_holds_tools, fields))
    expectations = list(_find_expected(fields))
    for reader in readers:
        yield write_check(
            f"number_of_{reader.noun}", "Number of tool calls made.", f"return len({reader.code})"
        )
        for field in tool_fields:
            yield from _tool_checks(reader, field)
        made = [reader.read(row.output) for row in sample]
        for expected in expectations:
            yield from _matching_checks(reader, expected)
            yield from _partial_checks(reader, expected, made)
            for field in tool_fields:
                yield from _default_checks(reader, expected, field, made)


def mined_checks(rows: Sequence[Row]) -> Iterator[str]:
    """Checks that leave out the tools, such as look-ups, which good outputs call as they like."""
    sample = sample_of(rows)
    readers = _find_readers(sample)
    for expected in _find_expected(find_fields(sample) if readers else []):
        for reader in readers:
            made = [reader.read(row.output) for row in sample]
            if _share_with_more(made, expected.calls) < 4 * _RARE:
                continue
            names = [quoted(name) for name in _free_tools(rows, reader, expected)]
            yield against(
                expected.field,
                f"{reader.noun}_that_matter_match_{expected.field.name}",
                f"The calls that matter are those in {expected.field.label}, and no others.",
                f"calls = [call for call in {reader.code} if call[0] not in free]\n"
                f"wanted = [call for call in {expected.code} if call[0] not in free]\n"
                f"return same_calls(calls, wanted, {expected.comparison('exact_form')})",
                assignment("free", "[]", names),
            )


def _find_readers(rows: Sequence[Row]) -> list[_Reader]:
    """Each reader that often finds calls, and does not always find what a simpler one does."""
    readers, seen = [], []
    for reader in (
        _Reader("python_calls", "python_calls(output)", toolkit.python_calls),
        _Reader("json_calls", "json_calls(output)", toolkit.json_calls),
        _Reader("calls", "any_calls(output)", toolkit.any_calls),
        _Reader("successful_calls", "json_calls(without_failed_calls(output))", _successful_calls),
    ):
        found = [reader.read(row.output) for row in rows]
        if share(found) >= 4 * _RARE and found not in seen:
            readers.append(reader)
            seen.append(found)
    return readers


def _successful_calls(output: str) -> Calls:
    return toolkit.json_calls(toolkit.without_failed_calls(output))


def _holds_tools(field: Field) -> bool:
    schemas = (toolkit.tool_schemas(value).values() for value in field.present)
    return share(any(isinstance(s, dict) and "properties" in s for s in ss) for ss in schemas) > 0.5


def _find_expected(fields: Sequence[Field]) -> Iterator[_Expected]:
    for field in fields:
        if len(field.path) != 1 or _holds_tools(field):
            continue
        calls = [toolkit.any_calls(value) for value in field.values]
        if share(calls) >= 4 * _RARE:
            as_json = calls == [toolkit.calls_in(value) for value in field.values]
            code = "calls_in({expected})" if as_json else "any_calls({expected})"
            values = (v for row in calls for _, arguments in row for v in arguments.values())
            yield _Expected(field, code, calls, share(isinstance(v, list) for v in values) >= 0.95)


def _tool_checks(reader: _Reader, field: Field) -> Iterator[str]:
    for name, more, fits in (
        ("fit", "", ""),
        ("fully_fit", ", options and bounds", ", fits_schema"),
    ):
        yield against(
            field,
            f"{reader.noun}_{name}_{field.name}",
            f"There are calls, with the names, arguments{more} and types in {field.label}.",
            f"calls = {reader.code}\n"
            f"return bool(calls) and calls_fit_tools(calls, {{expected}}{fits})",
        )


def _matching_checks(reader: _Reader, expected: _Expected) -> Iterator[str]:
    field = expected.field
    for form, suffix, aside in FORMS:
        yield against(
            field,
            f"{reader.noun}_match_{field.name}_{suffix}",
            f"The calls are those in {field.label}, in any order{aside}.",
            f"calls, wanted = {reader.code}, {expected.code}\n"
            f"return same_calls(calls, wanted, {expected.comparison(form)})",
        )
    yield against(
        field,
        f"{reader.noun}_name_the_tools_in_{field.name}",
        f"The tools called are those in {field.label}, whatever the arguments.",
        f"called = sorted(name for name, _ in {reader.code})\n"
        f"return called == sorted(name for name, _ in {expected.code})",
    )


def _default_checks(
    reader: _Reader, expected: _Expected, tools: Field, made: list[Calls]
) -> Iterator[str]:
    """Naming an argument's default value is the same call as leaving it out."""
    if expected.lists_options or list(map(toolkit.with_defaults, made, tools.values)) == made:
        return
    field = expected.field
    for form, suffix, aside in FORMS:
        yield against(
            field,
            f"filled_{reader.noun}_match_{field.name}_{suffix}",
            f"With defaults, the calls are those in {field.label}{aside}.",
            f"calls = with_defaults({reader.code}, {{tools}})\n"
            f"wanted = with_defaults({expected.code}, {{tools}})\n"
            f"return same_calls(calls, wanted, {form})",
            tools=tools.code,
        )


def _partial_checks(reader: _Reader, expected: _Expected, made: list[Calls]) -> Iterator[str]:
    """Recall forgives extra calls and precision missing ones, so the rows must show those."""
    field = expected.field
    recall = f"Share of the calls in {field.label} that are made."
    precision = f"Share of the calls made that are in {field.label}."
    for name, summary, whole, forgiven in (
        ("recall", recall, "wanted", _share_with_more(made, expected.calls)),
        ("precision", precision, "calls", _share_with_more(expected.calls, made)),
    ):
        if forgiven >= _RARE:
            yield against(
                field,
                f"{reader.noun}_{name}_of_{field.name}",
                summary,
                f"calls, wanted = {reader.code}, {expected.code}\n"
                f"found = count_matched_calls(calls, wanted, {expected.comparison('tidy_form')})\n"
                f"return found / len({whole}) if {whole} else None",
            )


def _share_with_more(these: list[Calls], those: list[Calls]) -> float:
    return share(len(ours) > len(theirs) for ours, theirs in zip(these, those, strict=True))


def _free_tools(rows: Sequence[Row], reader: _Reader, expected: _Expected) -> list[str]:
    """Tools whose calls, in good rows that involve them, often differ from the expected ones."""
    same = toolkit.takes_accepted_values if expected.lists_options else toolkit.same_json
    involved: Counter[str] = Counter()
    differed: Counter[str] = Counter()
    for row in rows:
        if row.label != 1:
            continue
        made = reader.read(row.output)
        wanted = toolkit.any_calls(read_field(expected.field.path, row))
        for name in {name for name, _ in made + wanted}:
            ours, theirs = ([c for c in calls if c[0] == name] for calls in (made, wanted))
            involved[name] += 1
            differed[name] += not toolkit.same_calls(ours, theirs, toolkit.exact_form, same)
    return sorted(
        name for name in involved if 3 * differed[name] > involved[name] and len(name) < 80
    )
