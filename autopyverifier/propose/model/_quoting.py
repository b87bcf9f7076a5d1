"""Put rows into a prompt: marked as data, and cut to fit."""

import json
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from autopyverifier.propose.model._shared import take_out_shared
from autopyverifier.propose.model._situation import Example
from autopyverifier.rows import Row
from autopyverifier.toolkit import reply_of

_LEAST_FIELD = 80
_FRAME = 150  # Characters, for a row's titles and fences.

Fields = dict[str, str]


def trim(text: str, limit: int) -> str:
    """At most about `limit` characters. Both ends stay, since that is where answers are."""
    if len(text) <= max(limit, 0) + 30:
        return text
    half = max(limit // 2, 1)
    cut = len(text) - 2 * half
    return f"{text[:half]}[... {cut:,} characters cut ...]{text[-half:]}"


def fenced(text: str, language: str = "text") -> str:
    """A block that nothing in the text can close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def quote_rows(examples: Sequence[Example], room: int, least: int) -> tuple[list[str], list[str]]:
    """The passages that rows share, and the first examples, in about `room` characters in all.

    Fewer rows are shown rather than cutting one to under `least` characters.
    """
    rows, passages = _without_shared([_fields(example.row) for example in examples])
    costs = accumulate(_FRAME + min(least, sum(map(len, fields.values()))) for fields in rows)
    rows = rows[: max(2, sum(cost <= room for cost in costs))]
    texts = [text for fields in rows for text in fields.values()]
    used = {marker: text for marker, text in passages.items() if marker in "".join(texts)}
    headings = [_heading(example) for example in examples[: len(rows)]]
    frames = sum(map(len, headings)) + _FRAME * (len(rows) + len(used))
    limit = _level([*texts, *used.values()], room - frames)
    quoted = [
        "\n".join([heading, *_quote(fields, limit)])
        for heading, fields in zip(headings, rows, strict=True)
    ]
    return _quote(used, limit), quoted


def quote_briefly(example: Example, room: int) -> str:
    """One row as Python literals, which a small model reads best."""
    row = example.row
    reply = reply_of(row.output, row.query)
    limit = _level([row.query, repr(row.context), reply], room)
    return (
        f"query = {trim(row.query, limit // 2)!r}\n"
        f"context = {trim(repr(row.context), 2 * limit)}\n"
        f"output = {trim(reply, limit)!r}\n"
        f"This output is {'good: return True' if row.label else 'bad: return False'}."
    )


def _level(texts: Sequence[str], room: int) -> int:
    """The largest limit on one text at which all of them fit. Short texts stay whole."""
    sizes = sorted(map(len, texts))
    for position, size in enumerate(sizes):
        left = len(sizes) - position
        if size * left > room:
            return max(room // left, _LEAST_FIELD)
        room -= size
    return max([*sizes, _LEAST_FIELD])


def _fields(row: Row) -> Fields:
    fields = {"query": row.query}
    if row.context:
        fields["context"] = as_json(row.context)
    fields["output"] = reply_of(row.output, row.query)
    if fields["output"] != row.output:
        fields["whole text"] = row.output
    return fields


def _without_shared(rows: Sequence[Fields]) -> tuple[list[Fields], dict[str, str]]:
    """What is graded stays as it is, even if it copies a passage."""
    places = [(n, title) for n, row in enumerate(rows) for title in row if title != "output"]
    texts, passages = take_out_shared([rows[n][title] for n, title in places])
    shortened = [dict(row) for row in rows]
    for (n, title), text in zip(places, texts, strict=True):
        shortened[n][title] = text
    return shortened, passages


def _heading(example: Example) -> str:
    label = "GOOD" if example.row.label else "BAD"
    return f"### Row {example.number}: labelled {label}\n{example.note}".rstrip()


def _quote(fields: Fields, limit: int) -> list[str]:
    return [f"{title}:\n{fenced(trim(text, limit))}" for title, text in fields.items()]
