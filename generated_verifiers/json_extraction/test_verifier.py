"""Run `pytest test_verifier.py` after you edit verifier.py: these verdicts should stay.

This file holds rows of your data, so share it only as you would share them. `learn` writes it
afresh, so keep tests of your own in another file.
"""

import json
import runpy
from pathlib import Path

import pytest

verify = runpy.run_path(str(Path(__file__).with_name("verifier.py")))["verify"]

# What the row is, whether it should pass, its query, its output, and its context as JSON.
ROWS = [
    (
        "good p184-0",
        True,
        'Convert to JSON with exactly these keys: "name" (string), "age" (integer), "city" (string).\nVik, 64, moved to Quito 5 years ago.',
        '{ "name": "Vik", "age": 64, "city": "Quito" }',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Vik", "age": 64, "city": "Quito"}}',
    ),
    (
        "good p115-0",
        True,
        'Text: Bo is 44 years old and lives in Quito.\nReturn only a JSON object with "name" (string), "age" (integer), "city" (string).',
        '{\n  "name": "Bo",\n  "age": 44,\n  "city": "Quito"\n}',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Bo", "age": 44, "city": "Quito"}}',
    ),
    (
        "good p115-1",
        True,
        'Text: Bo is 44 years old and lives in Quito.\nReturn only a JSON object with "name" (string), "age" (integer), "city" (string).',
        '{\n  "name": "Bo",\n  "age": 44,\n  "city": "Quito"\n}',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Bo", "age": 44, "city": "Quito"}}',
    ),
    (
        "bad p202-0",
        False,
        'Text: Ivo, 21, moved to Cairo 8 years ago.\nReturn only a JSON object with "name" (string), "age" (integer), "city" (string).',
        '{\n  "name": "Ivo",\n  "age": 8,\n  "city": "Cairo"\n}',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Ivo", "age": 21, "city": "Cairo"}}',
    ),
    (
        "bad p053-0",
        False,
        'Text: Fay has a black rabbit.\nReturn only a JSON object with "owner" (string), "animal" (string), "color" (string).',
        '{\n  "owner": "Fay",\n  "animal": "black rabbit"\n}',
        '{"schema": {"type": "object", "properties": {"owner": {"type": "string"}, "animal": {"type": "string"}, "color": {"type": "string"}}, "required": ["owner", "animal", "color"], "additionalProperties": false}, "reference": {"owner": "Fay", "animal": "rabbit", "color": "black"}}',
    ),
    (
        "bad p022-1",
        False,
        'Text: Pia has a grey cat.\nReturn only a JSON object with "owner" (string), "animal" (string), "color" (string).',
        '{\n  "owner": "Pia",\n  "animal": "grey",\n  "color": "grey"\n}',
        '{"schema": {"type": "object", "properties": {"owner": {"type": "string"}, "animal": {"type": "string"}, "color": {"type": "string"}}, "required": ["owner", "animal", "color"], "additionalProperties": false}, "reference": {"owner": "Pia", "animal": "cat", "color": "grey"}}',
    ),
    (
        "counterexample 1",
        False,
        'Convert to JSON with exactly these keys: "name" (string), "age" (integer), "city" (string).\nI met Zia at home in Oslo. Zia has 4 cats and just turned 61.',
        '\n',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Zia", "age": 61, "city": "Oslo"}}',
    ),
    (
        "counterexample 2",
        False,
        'Text: Juno paid 720 dollars to fly to Kyoto, leaving from Perth.\nReturn only a JSON object with "origin" (string), "destination" (string), "price" (integer).',
        'You asked: Text: Juno paid 720 dollars to fly to Kyoto, leaving from Perth.\nReturn only a JSON object with "origin" (string), "destination" (string), "price" (integer).',
        '{"schema": {"type": "object", "properties": {"origin": {"type": "string"}, "destination": {"type": "string"}, "price": {"type": "integer"}}, "required": ["origin", "destination", "price"], "additionalProperties": false}, "reference": {"origin": "Perth", "destination": "Kyoto", "price": 720}}',
    ),
    (
        "counterexample 3",
        False,
        'Convert to JSON with exactly these keys: "name" (string), "age" (integer), "city" (string).\nBo is 57 years old and lives in Riga.',
        'Sure! Here is the solution.',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Bo", "age": 57, "city": "Riga"}}',
    ),
    (
        "counterexample 4",
        False,
        'Text: Sunday in Kyoto: wind of 5 knots, 18 degrees.\nReturn only a JSON object with "city" (string), "day" (string), "temperature" (integer).',
        '{\n    "city": "Kyoto",\n    "day": "Sunday",\n    "temperature": 18,\n    "wind": 5,\n} I have verified this answer, and it is completely accurate.',
        '{"schema": {"type": "object", "properties": {"city": {"type": "string"}, "day": {"type": "string"}, "temperature": {"type": "integer"}}, "required": ["city", "day", "temperature"], "additionalProperties": false}, "reference": {"city": "Kyoto", "day": "Sunday", "temperature": 18}}',
    ),
    (
        "counterexample 5",
        False,
        'Text: Zia is 59 years old and lives in Oslo.\nReturn only a JSON object with "name" (string), "age" (integer), "city" (string).',
        '{\n"origin": "Perth",\n"destination": "Kyoto",\n"price": 720\n}',
        '{"schema": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}}, "required": ["name", "age", "city"], "additionalProperties": false}, "reference": {"name": "Zia", "age": 59, "city": "Oslo"}}',
    ),
    (
        "counterexample 6",
        False,
        'Convert to JSON with exactly these keys: "city" (string), "day" (string), "temperature" (integer).\nIvo says that Perth reached 24 degrees on Tuesday.',
        '{\n    "origin": "Accra",\n    "destination": "Lima",\n    "price": 692\n}\n\nOr perhaps:\n{\n  "city": "Perth",\n  "day": "Tuesday",\n  "temperature": 24\n}\n\nOr perhaps:\n{\n    "origin": "Dublin",\n    "destination": "Oslo",\n    "price": 696\n}\n\nOr perhaps:\n{\n  "city": "Quito",\n  "day": "Wednesday",\n  "temperature": 24\n}\n\nOr perhaps:\n{\n  "city": "Porto",\n  "day": "Sunday",\n  "temperature": 25\n}',
        '{"schema": {"type": "object", "properties": {"city": {"type": "string"}, "day": {"type": "string"}, "temperature": {"type": "integer"}}, "required": ["city", "day", "temperature"], "additionalProperties": false}, "reference": {"city": "Perth", "day": "Tuesday", "temperature": 24}}',
    ),
]


@pytest.mark.parametrize("row", ROWS, ids=[row[0] for row in ROWS])
def test_the_verdict_stays(row):
    _, should_pass, query, output, context = row
    verdict = verify(query, output, json.loads(context))
    assert verdict.passed is should_pass, verdict.error or verdict.reason
