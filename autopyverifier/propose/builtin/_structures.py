"""Checks on structured outputs: JSON, Python code, and tool calls."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from autopyverifier import toolkit
from autopyverifier.propose.builtin import _calls
from autopyverifier.propose.builtin._answers import against
from autopyverifier.propose.builtin._shape import Field, find_fields, sample_of, share
from autopyverifier.propose.builtin._writing import assignment, mention, quoted, slug, write_check
from autopyverifier.rows import Row

_OFTEN = 0.2
_NEARLY_ALWAYS = 0.95
_MAX_KEYS = 20
_TYPE_NAMES = {str: "str", bool: "bool", int: "int", float: "float", list: "list", dict: "dict"}


def checks(rows: Sequence[Row]) -> Iterator[str]:
    """The source of each check that suits the outputs and the context. No label is read."""
    sample = sample_of(rows)
    fields = [field for field in find_fields(sample) if field.path]
    yield from _calls.checks(rows)
    if share(_holds_json(row.output) for row in sample) >= _OFTEN:
        yield from _json_checks(sample, fields)
    if share(_holds_code(row.output) for row in sample) >= _OFTEN:
        yield from _code_checks(sample, fields)


def mined_checks(rows: Sequence[Row]) -> Iterator[str]:
    """The source of each check that is fitted to the good rows. Names do not depend on labels."""
    yield from _calls.mined_checks(rows)
    if share(_holds_json(row.output) for row in sample_of(rows)) >= _OFTEN:
        yield _usual_shape_check([row for row in rows if row.label == 1])


def _holds_json(output: str) -> bool:
    """Whether JSON is a good part of the reply, and not a citation or a line of a transcript."""
    value = toolkit.parse_json(output)
    return isinstance(value, dict | list) and 3 * len(str(value)) > len(
        toolkit.after_thinking(output)
    )


def _holds_code(output: str) -> bool:
    tree = toolkit.parse_python(output)
    return tree is not None and not all(isinstance(line, ast.Expr) for line in tree.body)


def _json_checks(rows: Sequence[Row], fields: Sequence[Field]) -> Iterator[str]:
    yield write_check(
        "is_json", "The output is valid JSON and nothing else.", "return is_json(output)"
    )
    yield write_check(
        "holds_json", "The output holds valid JSON.", "return parse_json(output) is not None"
    )
    parsed = [toolkit.parse_json(row.output) for row in rows]
    for field in fields:
        values = [toolkit.json_field(value) for value in field.present]
        wanted = "json_field({expected})" if field.mostly(str) else "{expected}"
        if share(map(_is_schema, values)) > 0.5:
            yield against(
                field,
                f"json_fits_{field.name}",
                f"The output's JSON fits the schema in {field.label}.",
                "value = parse_json(output)\n"
                f"return value is not None and fits_schema(value, {wanted})",
            )
        elif _share_alike(field, parsed) >= _OFTEN and len(field.path) == 1:
            yield from _equality_checks(field, wanted)
            if keys := _common_keys(values, 0.5):
                yield from _field_checks(field, wanted, keys)
        elif _share_naming_keys(field, parsed) >= _OFTEN:
            yield against(
                field,
                f"json_has_keys_in_{field.name}",
                f"The output's JSON has every key that {field.label} names.",
                "value = parse_json(output)\n"
                "return isinstance(value, dict) and set(texts({expected})) <= set(value)",
            )


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict) and (
        isinstance(value.get("properties"), dict)
        or (value.get("type") == "array" and "items" in value)
    )


def _share_alike(field: Field, parsed: Sequence[Any]) -> float:
    """How often the field and the output's JSON are both lists, or objects with a key in common."""
    return share(
        (isinstance(ours, list) and isinstance(theirs, list))
        or (
            isinstance(ours, dict) and isinstance(theirs, dict) and not set(ours).isdisjoint(theirs)
        )
        for ours, theirs in zip(parsed, map(toolkit.json_field, field.values), strict=True)
    )


def _share_naming_keys(field: Field, parsed: Sequence[Any]) -> float:
    pairs = zip(parsed, field.items, strict=True)
    return share(isinstance(ours, dict) and not set(ours).isdisjoint(keys) for ours, keys in pairs)


def _equality_checks(field: Field, wanted: str) -> Iterator[str]:
    for form, suffix, aside in _calls.FORMS:
        yield against(
            field,
            f"json_equals_{field.name}_{suffix}",
            f"The output's JSON equals {field.label}{aside}.",
            f"return same_json(parse_json(output), {wanted}, {form})",
        )
        if field.mostly(dict, str):
            yield against(
                field,
                f"json_fields_of_{field.name}_{suffix}",
                f"Share of the fields in {field.label} that match{aside}.",
                f"return share_of_fields(parse_json(output), {wanted}, {form})",
            )


def _field_checks(field: Field, wanted: str, keys: Sequence[str]) -> Iterator[str]:
    both = (
        f"value, wanted = parse_json(output), {wanted}\n"
        "if not (isinstance(value, dict) and isinstance(wanted, dict)):\n"
        "    return False\n"
    )
    yield against(
        field,
        f"json_keys_are_those_of_{field.name}",
        f"The output's JSON has the keys of {field.label}, and no others.",
        both + "return set(value) == set(wanted)",
    )
    yield against(
        field,
        f"json_types_are_those_of_{field.name}",
        f"The output's JSON has each key of {field.label}, with a value of the same type.",
        both
        + "return all(key in value and type(value[key]) is type(wanted[key]) for key in wanted)",
    )
    for key in keys:
        yield against(
            field,
            f"json_{slug(key)}_matches_{field.name}",
            f"The JSON's `{mention(key)}` is that of {field.label}.",
            "value, wanted = json_field(output, {key}), json_field({expected}, {key})\n"
            "return same_json(value, wanted, tidy_form)",
            key=quoted(key),
        )


def _common_keys(values: Sequence[Any], least: float) -> list[str]:
    counts = Counter(key for value in values if isinstance(value, dict) for key in value)
    common = (key for key in counts if counts[key] >= least * len(values))
    return sorted(key for key in common if len(quoted(key)) <= 40)[:_MAX_KEYS]


def _usual_shape_check(good: Sequence[Row]) -> str:
    """Requires the keys that nearly all good outputs have, each with a type that it has there."""
    values = [toolkit.parse_json(row.output) for row in good]
    objects = [value for value in values if isinstance(value, dict)]
    entries = []
    for key in _common_keys(objects, _NEARLY_ALWAYS):
        names = {_TYPE_NAMES.get(type(value[key]), "None") for value in objects if key in value}
        names |= {"int"} if "float" in names else set()
        kinds = "type(None)" if names == {"None"} else " | ".join(sorted(names))
        entries.append(f"{quoted(key)}: {kinds}")
    body = (
        f"{assignment('usual', '{}', entries)}\n"
        "value = parse_json(output)\n"
        "return isinstance(value, dict) and all(\n"
        "    key in value and isinstance(value[key], kind) for key, kind in usual.items()\n"
        ")"
    )
    outer = "dict" if 2 * len(objects) >= len(values) else "list"
    return write_check(
        "json_has_usual_keys_and_types",
        "The output's JSON has the keys and types that good outputs have.",
        body if entries and outer == "dict" else f"return isinstance(parse_json(output), {outer})",
    )


def _code_checks(rows: Sequence[Row], fields: Sequence[Field]) -> Iterator[str]:
    yield write_check(
        "is_python",
        "The output's code is valid Python.",
        "tree = parse_python(output)\nreturn tree is not None and bool(tree.body)",
    )
    defined = [toolkit.defined_functions(row.output) for row in rows]
    for field in fields:
        if (
            share(name in names for name, names in zip(field.values, defined, strict=True))
            >= _OFTEN
        ):
            yield against(
                field,
                f"defines_{field.name}",
                f"The code defines the function that {field.label} names.",
                "return {expected} in defined_functions(output)",
            )
