import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopyverifier.toolkit import calls_fit_tools, fits_schema, tool_schemas
from autopyverifier.toolkit._schemas import schema_finding, tools_finding

PERSON = {
    "type": "object",
    "required": ["name"],
    "additionalProperties": False,
    "properties": {
        "name": {"type": "string", "minLength": 1},
        "age": {"type": "integer", "minimum": 0, "exclusiveMaximum": 150},
        "role": {"enum": ["cook", 1]},
        "pets": {"type": "array", "maxItems": 2, "items": {"$ref": "#/$defs/pet"}},
        "height": {"anyOf": [{"type": "number"}, {"type": "null"}]},
    },
    "$defs": {"pet": {"type": ["string", "null"]}},
}


@pytest.mark.parametrize(
    ("fields", "fits"),
    [
        ({"age": 0, "role": "cook", "pets": ["cat", None], "height": 2}, True),
        ({"height": None}, True),
        ({"name": ""}, False),
        ({"age": True}, False),
        ({"age": -1}, False),
        ({"age": 150}, False),
        ({"role": True}, False),
        ({"pets": [1]}, False),
        ({"pets": ["a", "b", "c"]}, False),
        ({"height": "2"}, False),
        ({"other": 1}, False),
    ],
)
def test_fits_schema(fields, fits):
    assert fits_schema({"name": "Al", **fields}, PERSON) is fits


def test_required_keys_and_the_outer_type():
    assert not fits_schema({}, PERSON)
    assert not fits_schema(["name"], PERSON)


def test_a_schema_that_refers_only_to_itself_ends():
    loop = {"anyOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/a"}]}
    assert not fits_schema(1, {**loop, "$defs": {"a": loop}})


@pytest.mark.parametrize(
    "tool",
    [
        {"name": "add", "parameters": PERSON},
        {"name": "add", "input_schema": PERSON},
        {"type": "function", "function": {"name": "add", "parameters": PERSON}},
    ],
)
def test_calls_fit_tools(tool):
    assert tool_schemas([tool]) == {"add": PERSON}
    assert calls_fit_tools([("add", {"name": "Al", "age": None})], [tool])
    for arguments in ({}, {"name": None}, {"name": "Al", "x": 1}, {"name": "Al", "age": 1.5}):
        assert not calls_fit_tools([("add", arguments)], [tool])
    assert not calls_fit_tools([("drop", {})], [tool])
    too_old = [("add", {"name": "Al", "age": 200})]
    assert calls_fit_tools(too_old, [tool]) and not calls_fit_tools(too_old, [tool], fits_schema)


KEYWORDS = "type enum const required properties items anyOf allOf $ref minimum maxItems name string"
WORDS = st.sampled_from(KEYWORDS.split())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=10,
)


@given(JSON, JSON)
def test_any_json_can_stand_as_a_schema(value, schema):
    assert fits_schema(value, {"allOf": [schema]}) is fits_schema(value, schema)
    assert not calls_fit_tools([("unknown", {"x": value})], schema)


def test_a_misfit_says_where_and_an_unchecked_keyword_leaves_doubt():
    schema = {"properties": {"pets": {"items": {"properties": {"age": {"minimum": 0}}}}}}
    finding = schema_finding({"pets": [{"age": 1}, {"age": -2}]}, schema)
    assert (finding.where, finding.read, finding.expected) == ("pets[1].age", -2, "minimum 0")
    assert not schema_finding({}, schema).unproven
    assert schema_finding("x", {"pattern": "^a"}).unproven == ["unchecked pattern"]


@pytest.mark.parametrize("schema", [{"pattern": "^a"}, {"$ref": "#"}, {"items": [{"const": 1}]}])
def test_what_is_not_checked_leaves_doubt_in_a_tool_too(schema):
    tool = {"name": "f", "parameters": {"properties": {"x": schema, "y": PERSON}}}
    assert tools_finding([("f", {"x": "b"})], tool, schema_finding).unproven
    checked = tools_finding([("f", {"y": {"name": "Al"}})], tool, schema_finding)
    assert checked and not checked.unproven
