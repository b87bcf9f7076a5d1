"""Rows, and the ways in which people save them."""

import csv
import io
import json

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Weather?"}]
CALL = {"function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


def record(number, query, output, reference, **metadata):
    fields = {"id": number, "query": query, "output": output, "label": number % 2}
    return fields | {"reference": reference, "metadata": metadata}


TEXT = [
    record(1, "Interval?", '{"a":  1.0}', "[1, 2]", limit=3),
    record(2, "Café “x”; y, z", 'He said "hi",\n\ntwice', "007", tone="dry"),
    record(3, "Price?", " 1.50\t", "1.50", limit=4, tags=["a", "b"]),
    record(4, "Price?", "", None),
    record(5, "Sum?", "42", "42", nested={"deep": [1, 2]}),
]
STRUCTURED = [
    record(1, CHAT, [{"role": "assistant", "content": None, "tool_calls": [CALL]}], [{"a": [1]}]),
    record(2, CHAT[1:], [{"role": "assistant", "content": "It's\nwet"}], [{"b": ["x"]}], n=1),
    record(3, CHAT[1:], [{"role": "assistant", "content": "Dry"}], [], n=2),
]


def jsonl(records, **options):
    return "".join(json.dumps(each, **options) + "\n" for each in records)


def grid(records):
    def cell(value):
        return json.dumps(value) if isinstance(value, list | dict) else value

    names = list(dict.fromkeys(name for each in records for name in each))
    return [names, *([cell(each.get(name)) for name in names] for each in records)]


def delimited(records, delimiter=",", lineterminator="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=lineterminator).writerows(grid(records))
    return text.getvalue()


def values(rows):
    return [(row.id, row.group, row.label, *row.arguments) for row in rows]
