"""Check JSON values and tool calls against JSON Schema."""

import re
from collections.abc import Iterator
from operator import ge, gt, le, lt
from typing import Any

from autopyverifier.toolkit._calls import Calls
from autopyverifier.toolkit._finding import Finding, found
from autopyverifier.toolkit._matching import may_be_known
from autopyverifier.toolkit._values import ABSENT, same_json

__all__ = ["calls_fit_tools", "fits_schema", "has_schema_type", "tool_schemas", "with_defaults"]

# JSON Schema's names for types, and the Python ones that tool definitions often use instead.
SCHEMA_TYPES = {
    bool: "boolean bool",
    int: "integer int number float",
    float: "number float",
    str: "string str",
    list: "array list tuple",
    dict: "object dict",
    object: "null",
}
# For each type, its bounds, and how a value or its length compares with them.
NUMBER_BOUNDS = {"minimum": ge, "maximum": le, "exclusiveMinimum": gt, "exclusiveMaximum": lt}
SCHEMA_BOUNDS = {
    int: NUMBER_BOUNDS,
    float: NUMBER_BOUNDS,
    str: {"minLength": ge, "maxLength": le},
    list: {"minItems": ge, "maxItems": le},
}
UNCHECKED_KEYWORD = re.compile(
    r"""'( not | if | pattern\w* | multipleOf | uniqueItems | contains | prefixItems | propertyNames
    | m..Properties | dependen\w+ | unevaluated\w+ | items(?=':\ \[)
    | \$ref(?!':\ '\#/(?:\$defs|definitions)/[^/']+') )':""",
    re.X,
)


def has_schema_type(value: Any, schema: Any) -> bool:
    """Whether a value has the type that a schema names. An unknown name allows anything."""
    named = schema.get("type") if isinstance(schema, dict) else None
    ours = next(names for kind, names in SCHEMA_TYPES.items() if isinstance(value, kind))
    ruled_out = set(" ".join(SCHEMA_TYPES.values()).split()) - set(ours.split())
    return not ruled_out.issuperset(map(str, named if isinstance(named, list) else [named]))


def schema_part(schema: Any, key: str, kind: Any) -> Any:
    """A keyword's list or object, or an empty one if the schema has none of that kind."""
    part = schema.get(key) if isinstance(schema, dict) else None
    return part if isinstance(part, kind) else kind()


def fits_schema(value: Any, schema: Any) -> bool:
    """Whether a value has the types, keys, options and bounds that a JSON Schema asks for.

    Local references are followed, and oneOf is read as anyOf. Patterns and formats are not checked.
    """
    return bool(schema_finding(value, schema))


def schema_finding(value: Any, schema: Any) -> Finding:
    """The first place where a value does not fit. A keyword that is not checked leaves doubt."""
    definitions = schema_part(schema, "definitions", dict) | schema_part(schema, "$defs", dict)
    known: dict[tuple[int, int], list[Finding]] = {}

    def faults(value: Any, schema: Any, path: str, depth: int) -> list[Finding]:
        if schema is False or depth > 50:
            return [found(False, value, ABSENT, path)]
        if not isinstance(schema, dict):
            return []
        place = id(value), id(schema)  # Branches that refer to one definition share the work.
        if place not in known:
            referred = definitions.get(str(schema.get("$ref")).rpartition("/")[2])
            broken = [found(False, value, unmet, path) for unmet in unmet_keywords(value, schema)]
            for part, rule, step in [(value, referred, ""), *schema_children(value, schema)]:
                broken += faults(part, rule, (path + step).lstrip("."), depth + 1)
            branches = schema_part(schema, "anyOf", list) or schema_part(schema, "oneOf", list)
            tried = [faults(value, branch, path, depth + 1) for branch in branches]
            known[place] = broken[:1] or min(tried, key=len, default=[])
        return known[place]

    for fault in faults(value, schema, "", 0):
        return fault
    unchecked = [f"unchecked {name}" for name in UNCHECKED_KEYWORD.findall(str(schema))]
    return found(True, value, "what the schema allows", unproven=unchecked)


def unmet_keywords(value: Any, schema: dict[str, Any]) -> Iterator[str]:
    """What a value lacks, of the keywords that need no other schema."""
    if not has_schema_type(value, schema):
        yield f"type {schema['type']}"
    for key in schema_part(schema, "required", list):
        if isinstance(value, dict) and str(key) not in value:
            yield f"the key {key}"
    options = [schema["const"]] if "const" in schema else schema_part(schema, "enum", list)
    if options and not any(same_json(value, option) for option in options):
        yield f"one of {options}"
    size = len(value) if isinstance(value, (str, list)) else value
    for key, holds in SCHEMA_BOUNDS.get(type(value), {}).items():
        if type(schema.get(key)) in (int, float) and not holds(size, schema[key]):
            yield f"{key} {schema[key]}"


def schema_children(value: Any, schema: dict[str, Any]) -> Iterator[tuple[Any, Any, str]]:
    """The further values that must fit, with schema and path: fields, items, and each of allOf."""
    for part in schema_part(schema, "allOf", list):
        yield value, part, ""
    if isinstance(value, dict):
        fields = schema_part(schema, "properties", dict)
        for key, item in value.items():
            yield item, fields.get(key, schema.get("additionalProperties")), f".{key}"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield item, schema.get("items"), f"[{index}]"


def tool_schemas(tools: Any) -> dict[str, Any]:
    """Each tool's name and the schema of its arguments, from the usual ways to define tools."""
    schemas: dict[str, Any] = {}
    for entry in tools if isinstance(tools, list) else [tools]:
        tool = schema_part(entry, "function", dict) or entry
        if name := schema_part(tool, "name", str):
            keys = ("parameters", "input_schema", "inputSchema")
            schemas[name] = next((tool[key] for key in keys if key in tool), {})
    return schemas


def with_defaults(calls: Calls, tools: Any) -> Calls:
    """The calls, with each argument that is left out set to its default in the tool's schema."""
    schemas, filled = tool_schemas(tools), []
    for name, arguments in calls:
        fields = schema_part(schemas.get(name), "properties", dict).items()
        defaults = {k: f["default"] for k, f in fields if isinstance(f, dict) and "default" in f}
        filled.append((name, defaults | arguments))
    return filled


def calls_fit_tools(calls: Calls, tools: Any, fits: Any = has_schema_type) -> bool:
    """Whether each call names a tool and has its required arguments, no others, and right types.

    Pass `fits_schema` to check the options, bounds and inner fields of the arguments too.
    """
    return bool(tools_finding(calls, tools, fits))


def tools_finding(calls: Calls, tools: Any, fits: Any) -> Finding | None:
    """The first tool or argument that is unknown, missing, or not as its schema says."""
    schemas = tool_schemas(tools)
    unproven: list[str] = []
    if may_be_known(calls, [(name, {}) for name in schemas]):
        return None
    for name, arguments in calls:
        if name not in schemas:
            return found(False, name, f"one of {list(schemas)}")
        fields = schema_part(schemas[name], "properties", dict)
        required = list(map(str, schema_part(schemas[name], "required", list)))
        for key in [*required, *arguments]:
            value = arguments.get(key, ABSENT)
            fit = (value is None and key not in required) or fits(value, fields.get(key))
            if value is ABSENT or key not in fields or not fit:
                return found(False, value, fields.get(key, ABSENT), key)
            unproven += getattr(fit, "unproven", ())
    return found(True, list(dict(calls)), "calls that fit the tools", unproven=unproven)
