"""Checks on replies that hold JSON or Python code."""

import ast
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from autopyverifier.checks._leniencies import leniencies_for, lenient
from autopyverifier.checks._survey import OFTEN, Field, Survey, common_keys, mention, share, slug
from autopyverifier.checks._tree import REPLY, Blueprint, Expr, Mined, call, named, required
from autopyverifier.rows import Row
from autopyverifier.toolkit import (
    defined_functions,
    is_json,
    json_field,
    json_spans,
    parse_json,
    parse_python,
    share_of_fields,
    texts,
    tidy_form,
)
from autopyverifier.toolkit._finding import Finding, Leniencies, found, graded
from autopyverifier.toolkit._schemas import schema_finding
from autopyverifier.toolkit._values import ABSENT, json_finding

_NEARLY_ALWAYS = 0.95
_MAX_KEYS = 20


def only_json(reply: str) -> Any:
    """The reply's JSON. None if it has none, or if it offers a rival object too."""
    value = parse_json(reply)
    objects = [other for _, _, other in json_spans(reply) if isinstance(other, dict)]
    return None if any(other != value for other in objects) else value


_VALUE: Expr[Any] = required(call(only_json, REPLY), "value")


def has_keys(value: Any, keys: Any) -> Finding:
    """Whether the value has the keys that are listed, or just those of another object."""
    present = sorted(value) if isinstance(value, dict) else []
    if isinstance(keys, dict):
        return found(present == sorted(keys), present, sorted(keys))
    return found(set(texts(keys)) <= set(present), present, keys)


def share_alike(value: Any, expected: Any, leniencies: Leniencies) -> Finding | None:
    """The share of the expected fields that are alike, with the first that is not."""
    finding = json_finding(value, expected, leniencies)
    return None if finding is None else graded(finding, share_of_fields(value, expected, tidy_form))


def has_types(value: Any, types: dict[str, list[str]]) -> Finding | bool:
    """Whether the value is an object with each of these keys, and a type listed for it."""
    for key, names in types.items():
        item = value.get(key, ABSENT) if isinstance(value, dict) else ABSENT
        if type(item).__name__ not in names:
            return found(False, item, " or ".join(names), key)
    return isinstance(value, dict)


def is_python(reply: str) -> bool:
    return bool(getattr(parse_python(reply), "body", None))


def structures(survey: Survey) -> Iterator[Blueprint]:
    """Whether the reply parses, fits its schema and matches what is expected."""
    fields = [field for field in survey.fields if field.path]
    if share(map(_holds_json, survey.replies)) >= OFTEN:
        yield from _json_checks(survey, fields)
    if share(map(_holds_code, survey.replies)) >= OFTEN:
        yield Blueprint("is_python", "The code is valid Python.", call(is_python, REPLY))
        defined = call(defined_functions, REPLY)
        names = [listed or [] for listed in survey.values(defined)]
        for field in fields:
            if share(map(operator.contains, names, field.values)) >= OFTEN:
                defines = call(operator.contains, defined, field.value)
                yield field.check(
                    "defines", "The code defines the function that {} names.", defines
                )


def _holds_json(reply: str) -> bool:
    """Whether JSON is a good part of the reply, and not a citation or a line of a transcript."""
    value = parse_json(reply)
    return isinstance(value, dict | list) and 3 * len(str(value)) > len(reply)


def _holds_code(reply: str) -> bool:
    tree = parse_python(reply)
    return tree is not None and not all(isinstance(line, ast.Expr) for line in tree.body)


def _json_checks(survey: Survey, fields: Sequence[Field]) -> Iterator[Blueprint]:
    yield Blueprint("is_json", "The reply is valid JSON and nothing else.", call(is_json, REPLY))
    holds = call(operator.is_not, call(parse_json, REPLY), None)
    yield Blueprint("holds_json", "The reply holds valid JSON.", holds)
    parsed = survey.values(_VALUE)
    if share(isinstance(value, dict) for value in parsed) >= OFTEN:
        usual = call(has_types, _VALUE, Mined("USUAL_TYPES", partial(_usual_types, survey)))
        summary = "The JSON has the keys and types that good replies have."
        yield Blueprint("json_has_usual_keys_and_types", summary, usual)
    for field in fields:
        values = list(map(json_field, field.values))
        wanted = field.value
        if field.mostly(str):
            wanted = named(call(json_field, wanted), "wanted")
        if share(map(_is_schema, filter(None, values))) > 0.5:
            fits = call(schema_finding, _VALUE, wanted)
            yield field.check("json_fits", "The JSON fits the schema in {}.", fits)
        elif len(field.path) == 1 and share(map(_are_alike, parsed, values)) >= OFTEN:
            yield from _equality_checks(survey, field, wanted)
            for key in common_keys(list(filter(None, values)), 0.5)[:_MAX_KEYS]:
                ours = named(call(json_field, _VALUE, key), "given")
                theirs = named(call(json_field, field.value, key), "wanted")
                summary = f"The JSON's `{mention(key)}` is that of {{}}."
                equal = lenient(survey, json_finding, ours, theirs)
                yield field.check(f"json_{slug(key)}_matches", summary, equal)
        elif share(map(_has_some_key, parsed, field.items)) >= OFTEN:
            has_all = call(has_keys, _VALUE, field.value)
            yield field.check("json_has_keys_in", "The JSON has every key that {} names.", has_all)


def _is_schema(value: Any) -> bool:
    is_object = isinstance(json_field(value, "properties"), dict)
    return is_object or (json_field(value, "type") == "array" and "items" in value)


def _are_alike(ours: Any, theirs: Any) -> bool:
    """Whether both are lists, or objects with a key in common."""
    if isinstance(theirs, dict):
        return _has_some_key(ours, theirs)
    return type(ours) is type(theirs) is list


def _has_some_key(value: Any, keys: Iterable[str]) -> bool:
    return isinstance(value, dict) and not set(value).isdisjoint(keys)


def _equality_checks(survey: Survey, field: Field, wanted: Expr[Any]) -> Iterator[Blueprint]:
    table = leniencies_for(survey, json_finding, _VALUE, wanted)
    equal = call(json_finding, _VALUE, wanted, table)
    yield field.check("json_equals", "The JSON equals {}.", equal)
    if field.mostly(dict, str):
        same_keys = call(has_keys, _VALUE, wanted)
        yield field.check("json_has_keys_of", "The JSON has just the keys of {}.", same_keys)
        summary = "The share of the fields in {} that match."
        yield field.check("json_fields_of", summary, call(share_alike, _VALUE, wanted, table))
        parts = call(share_of_fields, _VALUE, wanted, tidy_form)
        yield field.check("share_of_parts_in", summary, parts, stand_in=True)


def _usual_types(survey: Survey, rows: Sequence[Row]) -> dict[str, list[str]]:
    """The keys that nearly all good replies have, each with the types that it has there."""
    values = [survey.value(_VALUE, row) for row in rows if row.label == 1]
    objects = [value for value in values if isinstance(value, dict)]
    usual = {}
    for key in common_keys(objects, _NEARLY_ALWAYS)[:_MAX_KEYS]:
        names = {type(value[key]).__name__ for value in objects if key in value}
        usual[key] = sorted(names | {"int"} if "float" in names else names)
    return usual
