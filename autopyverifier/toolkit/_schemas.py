"""Check JSON values and tool calls against JSON Schema."""

from typing import Any

from autopyverifier.toolkit._values import same_json

__all__ = ["calls_fit_tools", "fits_schema", "has_schema_type", "tool_schemas", "with_defaults"]

# JSON Schema's names for types, and the Python ones that tool definitions often use instead.
SCHEMA_TYPES = [
    (bool, ("boolean", "bool")),
    (int, ("integer", "int", "number", "float")),
    (float, ("number", "float")),
    (str, ("string", "str")),
    (list, ("array", "list", "tuple")),
    (dict, ("object", "dict")),
]


def has_schema_type(value: Any, schema: Any) -> bool:
    """Whether a value has the type that a schema names. An unknown name allows anything."""
    named = schema.get("type") if isinstance(schema, dict) else None
    ours = next((names for kind, names in SCHEMA_TYPES if isinstance(value, kind)), ("null",))
    known = ["null", *(name for _, names in SCHEMA_TYPES for name in names)]
    allowed = named if isinstance(named, list) else [named]
    return any(name in ours or name not in known for name in allowed)


def schema_part(schema: Any, key: str, kind: Any) -> Any:
    """A keyword's list or object, or an empty one if the schema has none of that kind."""
    part = schema.get(key) if isinstance(schema, dict) else None
    return part if isinstance(part, kind) else kind()


def within_bounds(value: Any, schema: dict[str, Any]) -> bool:
    """Whether a number, or the length of a text or list, is within the schema's limits."""
    if isinstance(value, (str, list)):
        suffix = "Length" if isinstance(value, str) else "Items"
        value, keys = len(value), ["min" + suffix, "max" + suffix, "", ""]
    else:
        keys = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
    if type(value) not in (int, float):
        return True
    limits = map(schema.get, keys)
    low, high, above, below = (n if type(n) in (int, float) else None for n in limits)
    inside = (low is None or value >= low) and (high is None or value <= high)
    return inside and (above is None or value > above) and (below is None or value < below)


def fits_schema(value: Any, schema: Any) -> bool:
    """Whether a value has the types, keys, options and bounds that a JSON Schema asks for.

    Local references are followed, and oneOf is read as anyOf. Patterns and formats are not checked.
    """
    definitions = schema_part(schema, "definitions", dict) | schema_part(schema, "$defs", dict)
    settled: dict[tuple[int, int], bool] = {}

    def fits(value: Any, schema: Any, depth: int) -> bool:
        if not isinstance(schema, dict) or depth > 50:
            return schema is not False and depth <= 50
        place = id(value), id(schema)  # Branches that refer to one definition share the work.
        if place not in settled:
            branches = schema_part(schema, "anyOf", list) or schema_part(schema, "oneOf", list)
            referred = definitions.get(str(schema.get("$ref")).rpartition("/")[2])
            parts = [(value, referred), *schema_children(value, schema)]
            settled[place] = (
                fits_keywords(value, schema)
                and all(fits(part, rule, depth + 1) for part, rule in parts)
                and any(fits(value, branch, depth + 1) for branch in branches or [True])
            )
        return settled[place]

    return fits(value, schema, 0)


def fits_keywords(value: Any, schema: dict[str, Any]) -> bool:
    """Whether a value meets the keywords that need no other schema."""
    options = [schema["const"]] if "const" in schema else schema_part(schema, "enum", list)
    required = schema_part(schema, "required", list) if isinstance(value, dict) else []
    return (
        has_schema_type(value, schema)
        and within_bounds(value, schema)
        and all(str(key) in value for key in required)
        and (not options or any(same_json(value, option) for option in options))
    )


def schema_children(value: Any, schema: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The further values and schemas that must fit: fields, items, and each part of allOf."""
    pairs = [(value, part) for part in schema_part(schema, "allOf", list)]
    if isinstance(value, dict):
        fields, other = schema_part(schema, "properties", dict), schema.get("additionalProperties")
        return pairs + [(item, fields.get(key, other)) for key, item in value.items()]
    items = value if isinstance(value, list) else []
    return pairs + [(item, schema.get("items")) for item in items]


def tool_schemas(tools: Any) -> dict[str, Any]:
    """Each tool's name and the schema of its arguments, from the usual ways to define tools."""
    schemas: dict[str, Any] = {}
    for entry in tools if isinstance(tools, list) else [tools]:
        tool = schema_part(entry, "function", dict) or entry
        if name := schema_part(tool, "name", str):
            keys = ("parameters", "input_schema", "inputSchema")
            schemas[name] = next((tool[key] for key in keys if key in tool), {})
    return schemas


def with_defaults(calls: list[Any], tools: Any) -> list[tuple[str, dict[str, Any]]]:
    """The calls, with each argument that is left out set to its default in the tool's schema."""
    schemas, filled = tool_schemas(tools), []
    for name, arguments in calls:
        fields = schema_part(schemas.get(name), "properties", dict).items()
        defaults = {k: f["default"] for k, f in fields if isinstance(f, dict) and "default" in f}
        filled.append((name, defaults | arguments))
    return filled


def calls_fit_tools(calls: list[Any], tools: Any, fits: Any = has_schema_type) -> bool:
    """Whether each call names a tool and has its required arguments, no others, and right types.

    Pass `fits_schema` to check the options, bounds and inner fields of the arguments too.
    """
    schemas = tool_schemas(tools)
    for name, arguments in calls:
        fields = schema_part(schemas.get(name), "properties", dict)
        required = schema_part(schemas.get(name), "required", list)
        if name not in schemas or not all(str(key) in arguments for key in required):
            return False
        for key, value in arguments.items():
            unset = value is None and key not in required
            if key not in fields or not (unset or fits(value, fields[key])):
                return False
    return True
