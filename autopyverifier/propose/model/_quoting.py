"""Put texts and rows into a prompt: marked as data, and cut to fit."""

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from autopyverifier.rows import Row
from autopyverifier.toolkit import reply_of

_LEAST_TEXT = 80
_FRAME = 50  # Characters, for a text's fences and the mark of a cut.
_SHORTEST_PASSAGE = 150
# After a line or a sentence. In JSON text, a line ends with a backslash and an n.
_PIECE = re.compile(r"""(?s).+?(?:[.!?。]\s|\n|\\n|"[:,] |\Z)(?:\s|\\n)*""")

Sections = dict[str, str]
"""Texts to quote, by their titles."""


class Example(NamedTuple):
    """A labelled row that the model may see."""

    number: int
    row: Row
    note: str = ""
    """What the verifiers so far made of it."""


def trim(text: str, limit: int) -> str:
    """At most about `limit` characters. Both ends stay, since that is where answers are."""
    if len(text) <= limit + 30:
        return text
    half = limit // 2
    return f"{text[:half]}[... {len(text) - 2 * half:,} characters cut ...]{text[-half:]}"


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def quote(sections: Sections, room: int) -> list[str]:
    """The sections that are not empty, in about `room` characters in all."""
    return _fenced([section for section in sections.items() if section[1]], room)


def quote_rows(examples: Sequence[Example], room: int, least: int) -> tuple[list[str], list[int]]:
    """The first examples in about `room` characters, and their numbers.

    Fewer rows are shown rather than cutting one to under `least` characters.
    """
    shared = _Shared(text for example in examples for text in _inputs(example.row))
    sections: list[tuple[str, str]] = []
    shown: list[int] = []
    spare = room
    for number, row, note in examples:
        query, context = map(shared.take_out, _inputs(row))
        heading = f"### Row {number}: labelled {'GOOD' if row.label else 'BAD'}\n{note}"
        reply = reply_of(row.output, row.query)
        own = {f"{heading}query:": query, "context:": context, "output:": reply}
        if reply != row.output:
            own["whole text:"] = row.output
        spare -= len(heading) + _FRAME * len(own) + min(least, sum(map(len, own.values())))
        if spare < 0 and len(shown) >= 2:
            break
        sections += own.items()
        shown.append(number)
    passages = [(f"{marker}:", passage) for passage, marker in shared.markers.items()]
    return _fenced(passages + sections, room), shown


def quote_briefly(row: Row, room: int) -> str:
    """One row as Python literals, which a small model reads best."""
    context, reply = repr(row.context), reply_of(row.output, row.query)
    limit = _level([row.query, context, reply], room)
    return (
        f"query = {trim(row.query, limit // 2)!r}\n"
        f"context = {trim(context, 2 * limit)}\n"
        f"output = {trim(reply, limit)!r}\n"
        f"This output is {'good: return True' if row.label else 'bad: return False'}."
    )


def _inputs(row: Row) -> tuple[str, str]:
    """Where shared passages are looked for. What is graded stays as it is."""
    return row.query, as_json(row.context)


def _fenced(sections: Collection[tuple[str, str]], room: int) -> list[str]:
    """Each text under its title, in a block that nothing in the text can close."""
    frames = sum(len(title) + _FRAME for title, _ in sections)
    limit = _level([text for _, text in sections], room - frames)
    blocks = []
    for title, whole in sections:
        text = trim(whole, limit)
        fence = max(["``", *re.findall("`+", text)]) + "`"
        blocks.append(f"{title}\n{fence}text\n{text}\n{fence}")
    return blocks


def _level(texts: Collection[str], room: int) -> int:
    """The limit on one text at which all of them fill the room. Short texts stay whole."""
    limit = bisect(range(room), room, key=lambda limit: sum(min(len(t), limit) for t in texts))
    return max(limit, _LEAST_TEXT)


class _Shared:
    """Finds long passages to print once: runs of pieces that are all in the same several texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.markers: dict[str, str] = {}
        """By the passages that were taken out."""
        self._holders = defaultdict(set)
        for number, text in enumerate(texts):
            for piece in _PIECE.findall(text):
                self._holders[piece].add(number)

    def take_out(self, text: str) -> str:
        shortened = ""
        for holders, run in groupby(_PIECE.findall(text), self._holders.__getitem__):
            passage = "".join(run)
            if len(holders) > 1 and len(passage) >= _SHORTEST_PASSAGE:
                passage = self.markers.setdefault(passage, f"[shared text {len(self.markers) + 1}]")
            shortened += passage
        return shortened
